"""The settings, presets and toolbox of a search over MAGE graphs."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from deap import base
from pydantic import Field, PositiveInt

from deap_xai.core.errors import UserError
from deap_xai.mage import Graph, Schema, mutate_constant, mutate_node, random_graph
from deap_xai.mage.schema import MAX_NODES, PAPER_CONSTANTS, GraphTask
from deap_xai.search.settings import Settings, merged
from deap_xai.search.toolbox import assemble
from deap_xai.search.variation import Operator
from deap_xai.tasks.atari.games import BOARD_GAMES, games
from deap_xai.tasks.policy import Policy

MUTATORS: dict[str, Operator] = {"node": mutate_node, "constant": mutate_constant}


class GraphSettings(Settings):
    functions: list[str] = Field(description="The functions that new genes may call.")
    constants: list[float] = Field(description="The numbers that new genes may read.")
    columns: int = Field(100, gt=0, le=MAX_NODES, description="The nodes on each chromosome.")
    growing_episodes: bool = Field(False, description="Use the paper's short early episodes.")

    objects: bool = Field(False, description="Search in rounds, over weighted facts about things.")
    player: list[float] = Field([], description="With objects: the player's box and greys.")
    max_size: int = Field(30, ge=8, le=100, description="With objects: the greatest size.")
    climb_frames: int = Field(2800, ge=40, description="With objects: a climb's first length.")
    restart_after: PositiveInt = Field(8, description="With objects: a climb's idle generations.")
    lesson_decisions: int = Field(
        32_000, ge=0, le=200_000, description="With objects: a lesson's length; 0 for none."
    )
    trial_frames: int = Field(
        16_000, ge=40, le=108_000, description="With objects: a trial's length."
    )
    trial_episodes: int = Field(4, gt=0, le=1000, description="With objects: a trial's episodes.")


SETTINGS = GraphSettings

_PAPER: dict[str, Any] = {
    "options": {"sticky": 0.0, "max_frames": 36_000},
    "generations": 2500,
    "minutes": 200 * 60,
    "initial": 8,
    "offspring": 28,
    "elites": 8,
    "parents": 8,
    "tournament": 3,
    "ranking": ["return_with_entropy"],
    "mutators": {"node": 1},
    "distinct": False,
    "episodes": 3,
}
_GROWING_EPISODES = [
    {"until": 500, "options": {"max_frames": 600}},
    {"until": 1500, "options": {"max_frames": 2000}},
]
_DEFAULT: dict[str, Any] = {
    "initial": 64,
    "offspring": 28,
    "elites": 8,
    "parents": 8,
    "tournament": 3,
    "mutators": {"node": 4, "constant": 1},
}
_GYMNASIUM: dict[str, Any] = {
    "max_decisions": 5_000_000,
    "minutes": 4,
    "ranking": ["mean(return)", "-size"],
    "parsimony": 0.3,
    "episodes": 32,
    "fresh_seeds": 8,
    "race": [3, 10],
    "warm_up": 60,
    "validation_episodes": 200,
}
# Seeds stay, so that the engine keeps finding the parents' paths.
_ATARI: dict[str, Any] = {
    "minutes": 10,
    "options": {"max_frames": 36_000},
    "ranking": ["return_with_entropy"],
    "episodes": 4,
    "fresh_seeds": 0,
    "race": [1],
    "stages": [{"until": 10, "options": {"max_frames": 3000}}],
    "validation_episodes": 4,
}


def preset(task: Any, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The preset `name`. Both offer the user's own functions too."""
    functions = task.schema.functions
    library = list(task.schema.library)
    if name == "paper":
        if task.name not in games():
            raise UserError(f"the paper preset for graphs is for Atari games, not {task.name}")
        library = [f for f in library if functions[f].offered]
        layers = [_PAPER, {"constants": PAPER_CONSTANTS}]
    elif given.get("objects", _suits_objects(task, given)) is True and task.name in games():
        from deap_xai.search.objects import preset as objects

        layers = [*objects.preset(task, given), {"constants": task.schema.constants}]
        library = sorted({*library, *(f for f in functions if not functions[f].shipped)})
    else:
        layers = [_DEFAULT, {"constants": task.schema.constants}]
        layers += [_ATARI if task.name in games() else _GYMNASIUM]
    if given.get("growing_episodes"):
        layers.append({"stages": _GROWING_EPISODES})
    values = merged(*layers, {"functions": library})
    if task.name in games():  # A stage is there to shorten episodes, never to lengthen them.
        cap = task.options.model_dump()["max_frames"]
        values["stages"] = [
            stage | {"options": {"max_frames": min(cap, stage["options"]["max_frames"])}}
            for stage in values.get("stages", [])
        ]
    return values


def _suits_objects(task: GraphTask, given: Mapping[str, Any]) -> bool:
    """Not if the user has chosen the genes, or a starting graph of another kind."""
    if isinstance(given.get("start"), str):
        start: Any = Policy.parse(given["start"]).program
        return start.joystick and "background" in start.schema.inputs
    genes = {"functions", "constants", "columns", "growing_episodes", "stages"}
    return task.name not in BOARD_GAMES and not genes & given.keys()


def toolbox(task: GraphTask, settings: GraphSettings) -> base.Toolbox:
    if settings.growing_episodes and not settings.stages:
        raise UserError("growing_episodes fills in the setting stages; remove `stages = []`")
    if settings.objects and settings.stages:
        raise UserError("stages is not for a search on objects, whose episodes grow by themselves")
    if not settings.objects:
        for name, field in GraphSettings.model_fields.items():
            is_for_objects = (field.description or "").startswith("With objects")
            if is_for_objects and getattr(settings, name) != field.default:
                raise UserError(f"{name} is for a search on objects, and here objects is false")
    schema = _schema(task, settings)
    assembled = partial(
        assemble,
        task,
        settings,
        space=schema,
        restore=partial(Graph.restore, schema),
        crossovers={},
    )
    if not settings.objects:
        return assembled(individual=partial(random_graph, schema), mutators=MUTATORS)
    from deap_xai.search.objects import preset as objects

    terms = objects.terms(task, schema, settings.player, settings.max_size)
    parts = assembled(individual=terms.random_graph, mutators=MUTATORS | terms.mutators())
    parts.terms = terms
    return parts


def _schema(task: GraphTask, settings: GraphSettings) -> Schema:
    """A search on objects calls any of the user's functions that its schema holds.

    So it holds just those that the settings name, and the settings alone decide the run. Those
    that read a place are fed by that search, and not by the library.
    """
    functions, library = task.schema.functions, settings.functions
    if settings.objects:
        start: Any = settings.start and Policy.parse(settings.start).program
        named = {*library, *(node.function for node in (start.nodes if start else ()))}
        functions = {name: f for name, f in functions.items() if f.shipped or name in named}
        unfed = {name for name, f in functions.items() if not f.shipped} - {*task.schema.library}
        library = [name for name in library if name not in unfed]
    return task.schema.replace(
        functions=functions.values(),
        library=library,
        constants=settings.constants,
        columns=settings.columns,
    )
