"""The settings, presets and toolbox of a search over rule lists."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from deap import base
from pydantic import Field, NonNegativeInt, StrictBool

from deap_xai.core.errors import UserError
from deap_xai.core.individual import Individual
from deap_xai.core.source import Source
from deap_xai.rules import contests, operators, tuning
from deap_xai.rules.language import Language
from deap_xai.rules.model import Best
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.search.guided import entropy_guided
from deap_xai.search.settings import Settings, merged
from deap_xai.search.toolbox import assemble
from deap_xai.search.variation import Operator
from deap_xai.tasks.policy import Policy

PAPER_RANKING = (
    "median(highest_tile)",
    "mean(highest_tile)",
    "max(highest_tile)",
    "min(highest_tile)",
    "mean(return)",
)
MUTATORS: dict[str, Operator] = {
    operator.__name__: operator
    for operator in (
        operators.change_value,
        operators.increment,
        operators.resize,
        operators.reorder,
        operators.rotate,
        operators.first_direction,
        operators.add_entry,
        operators.drop_part,
        operators.replace_test,
        contests.add_contest,
        contests.swap_property,
        tuning.tune,
        tuning.add_term,
        tuning.drop_term,
        tuning.swap_term,
        entropy_guided,
    )
}
CROSSOVERS: dict[str, Operator] = {
    "subtree": operators.crossover,
    "field": operators.swap_field,
    "blend": tuning.blend,
}
_LARGEST = 1000


class RuleSettings(Settings):
    properties: list[str] = Field(description="The properties that rules may use.")
    constants: bool = Field(description="Whether a comparison may hold a number.")
    sums: bool = Field(description="Whether a comparison may hold a weighted sum.")
    best: StrictBool = Field(False, description="Whether the default action is best(formula).")
    lookahead: NonNegativeInt = Field(0, strict=True, description="That formula's lookahead.")
    max_size: int = Field(gt=0, le=_LARGEST, description="No operator makes a larger policy.")
    digits: int = Field(3, gt=0, le=15, description="The significant digits of a weight.")
    align: bool = Field(False, description="Point every comparison at its entry's action.")


SETTINGS = RuleSettings

_PAPER: dict[str, Any] = {
    "options": {"illegal_move": "ends_game", "stop_at": 2048, "four_chance": 0.1},
    "generations": 333,
    "initial": 100,
    "offspring": 70,
    "elites": 30,
    "parents": 70,
    "selection": "best",
    "ranking": PAPER_RANKING,
    "mutators": dict.fromkeys(("change_value", "increment", "resize", "reorder", "rotate"), 1)
    | {"first_direction": 0},
    "mutation_rate": operators.PERSISTENCE,
    "crossovers": {"field": 1},
    "crossover_rate": 0.4,
    "distinct": False,
    "episodes": 6,
    "shared_seeds": False,
    "properties": ["score_gain", "score_gains", "can_move"],
    "constants": False,
    "sums": False,
    "max_size": 100,
}
_DEFAULT: dict[str, Any] = {
    "initial": 200,
    "offspring": 64,
    "elites": 12,
    "parents": 12,
    "ranking": ["mean(return)", "-size"],
    "parsimony": 0.3,
    "mutators": {
        "tune": 6,
        "add_term": 2,
        "drop_term": 1,
        "swap_term": 1,
        "resize": 1,
        "add_entry": 2,
        "drop_part": 1,
        "replace_test": 1,
        "change_value": 1,
        "reorder": 0.3,
    },
    "mutation_rate": 0.8,
    "crossovers": {"subtree": 1, "blend": 2},
    "crossover_rate": 0.3,
    "constants": True,
    "sums": True,
}
_GYMNASIUM: dict[str, Any] = {
    "max_decisions": 40_000_000,
    "minutes": 4,
    "patience": 50,
    "offspring": 80,
    "elites": 8,
    "crossover_rate": 0.4,
    "episodes": 128,
    "fresh_seeds": 32,
    "race": [3, 12, 40],
    "warm_up": 300,
    "validation_episodes": 500,
}
# Weights under noise are tuned best by many blended parents on few games each.
_FORMULAS: dict[str, Any] = {
    "best": True,
    "lookahead": 1,
    "generations": 70,
    "offspring": 40,
    "elites": 2,
    "parents": 14,
    "selection": "best",
    "parsimony": 0.15,
    "mutators": {"resize": 0, "add_entry": 0.2},
    "crossovers": {"subtree": 0},
    "crossover_rate": 0.9,
    "episodes": 20,
    "fresh_seeds": 20,
    "race": [7],
    "race_keep": 0.5,
    "warm_up": 30,
    "validation_episodes": 300,
    "max_size": 8,
    "digits": 2,
}
# Without lookahead a game costs a twentieth as much.
_NO_LOOKAHEAD: dict[str, Any] = {
    "generations": 300,
    "episodes": 120,
    "fresh_seeds": 120,
    "race": [40],
    "validation_episodes": 4000,
}
_IF_ELSE: dict[str, Any] = {
    "best": False,
    "sums": False,
    "generations": 400,
    "parsimony": 0.1,
    "mutators": {
        "add_contest": 6,
        "swap_property": 2,
        "change_value": 2,
        "drop_part": 2,
        "add_entry": 0.5,
        "reorder": 0.5,
        "tune": 0.5,
    },
    "crossovers": {"blend": 0},
    "crossover_rate": 0.2,
    "episodes": 256,
    "fresh_seeds": 64,
    "race": [12, 64],
    "warm_up": 200,
    "validation_episodes": 3000,
    "max_size": 15,
    "digits": 2,
}


def preset(task: RuleTask, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The preset `name`. On 2048 the default's budget follows the language in `given`."""
    if name == "paper":
        if task.name != "2048":
            raise UserError(f"the paper preset for rule lists is for 2048, not {task.name}")
        return _PAPER
    language, least_room = {}, 0
    if isinstance(given.get("start"), str):  # Go on in the starting policy's own language.
        start: Any = Policy.parse(given["start"]).program
        language = {"best": isinstance(start.default, Best), "lookahead": start.lookahead}
        least_room = min(start.size, _LARGEST)
    given = {**language, **given}
    if task.name != "2048":
        properties = task.vocabulary.properties
        asks_about_actions = any(each.arity == 1 and not each.boolean for each in properties)
        # Room for half the weights of a linear policy, within what still reads well.
        room = min(24, max(8, len(task.actions) * len(properties) // 2))
        layers = [_GYMNASIUM, {"best": asks_about_actions, "max_size": room}]
    elif given.get("best", True):
        layers = [_FORMULAS, {} if given.get("lookahead", 1) else _NO_LOOKAHEAD]
    else:
        layers = [_IF_ELSE]
    values = merged(_DEFAULT, {"properties": task.vocabulary.names}, *layers, language)
    return values | {"max_size": max(values["max_size"], least_room)}


def toolbox(task: RuleTask, settings: RuleSettings) -> base.Toolbox:
    grammar = {"properties", "constants", "sums", "best", "lookahead", "max_size", "digits"}
    language = Language(task, **settings.model_dump(include=grammar))
    return assemble(
        task,
        settings,
        space=language,
        individual=language.random_rules,
        restore=partial(_restore, task),
        mutators=MUTATORS,
        crossovers=CROSSOVERS,
        repair=operators.align if settings.align else None,
    )


def _restore(task: RuleTask, text: str) -> Individual:
    return task.read(Source.parse(text, "checkpoint"))
