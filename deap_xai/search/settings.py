"""The settings that every search has. `config.toml` holds them all."""

import json
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from deap_xai.core.errors import UserError
from deap_xai.core.measures import Ranking, find_measure
from deap_xai.core.model import Model

LIMITS = ("generations", "minutes", "max_episodes", "max_decisions", "patience")
_MOST = 1_000_000


class Stage(Model):
    """Task options for training before generation `until`."""

    until: PositiveInt
    options: dict[str, Any]


class Settings(Model):
    task: str = Field(description="2048, an Atari game or a Gymnasium id.")
    policy: Literal["rules", "mage"] = Field(description="The genome.")
    preset: Literal["default", "paper"] = Field(
        "default", description="Where unset values come from."
    )
    options: dict[str, Any] = Field({}, description="The task's options.")
    seed: NonNegativeInt = Field(0, description="Determines the whole search.")
    start: str | None = Field(None, description="The text of a policy to start from.")

    generations: NonNegativeInt | None = Field(None, description="Stop after this many in all.")
    minutes: PositiveFloat | None = Field(None, description="Stop after this much search.")
    max_episodes: PositiveInt | None = Field(None, description="Stop after this many in training.")
    max_decisions: PositiveInt | None = Field(None, description="Stop after this many in training.")
    patience: PositiveInt | None = Field(
        None, description="Stop when the leader's score and size stay the same for this long."
    )
    target: float | None = Field(None, description="Stop when the leader's mean score reaches it.")

    initial: int = Field(gt=0, le=_MOST, description="Random individuals in generation 0.")
    offspring: int = Field(gt=0, le=_MOST, description="New individuals in each generation.")
    elites: int = Field(ge=0, le=_MOST, description="How many of the best survive.")
    parents: int = Field(gt=0, le=_MOST, description="How many of the best may breed.")
    selection: Literal["best", "tournament", "lexicase"] = Field(
        "tournament", description='How parents are drawn; "best" takes each in turn.'
    )
    tournament: PositiveInt = Field(2, description="The size of a tournament.")
    ranking: list[str] = Field(description="The fitness: measures in order of importance.")
    parsimony: NonNegativeFloat = Field(0, description="The ranks that one unit of size costs.")

    mutators: dict[str, NonNegativeFloat] = Field(description="Each mutator's relative chance.")
    mutation_rate: float = Field(1, ge=0, le=1, description="The chance that a child is mutated.")
    crossovers: dict[str, NonNegativeFloat] = Field({}, description="Each one's relative chance.")
    crossover_rate: float = Field(0, ge=0, le=1, description="The chance of a second parent.")
    adaptive_rates: bool = Field(False, description="Favour mutators whose children survive.")
    distinct: bool = Field(True, description="Breed again if a child repeats a known program.")

    episodes: int = Field(gt=0, le=_MOST, description="Episodes behind a fitness.")
    shared_seeds: bool = Field(
        True, description="If false, each child plays seeds of its own, once."
    )
    fresh_seeds: NonNegativeInt = Field(0, description="Shared seeds replaced in each generation.")
    race: list[PositiveInt] = Field([], description="Episode counts at which weak children stop.")
    race_keep: float = Field(1 / 3, gt=0, le=1, description="The share that plays on each time.")
    warm_up: NonNegativeInt = Field(
        0, description="Generations in which episode counts grow from an eighth to the whole."
    )
    stages: list[Stage] = Field([], description="Task options for the early generations.")
    validation_episodes: int = Field(
        0, ge=0, le=_MOST, description="Episodes that choose the champion; with 0, the leader is."
    )
    held_out_episodes: int = Field(gt=0, le=_MOST, description="Episodes of the final score.")

    metrics: list[str] = Field([], description="Measures to log, for the leader and on average.")
    archive: bool = Field(False, description="Keep every policy scored, in archive.jsonl.")
    report: bool = Field(True, description="Write report.html in the run's folder.")
    hall_of_fame: PositiveInt = Field(5, description="The size of DEAP's hall of fame.")
    workers: int | None = Field(
        None, gt=0, le=1024, description="By default, all cores if it pays."
    )
    cache_mb: NonNegativeFloat | None = Field(None, description="Each worker's Atari caches.")
    checkpoint_seconds: NonNegativeFloat = Field(
        10, description="The time between checkpoints, or ten times a save's if that is more."
    )

    @field_validator("ranking")
    @classmethod
    def _is_a_ranking(cls, names: list[str]) -> list[str]:
        Ranking(*names)
        return names

    @field_validator("metrics")
    @classmethod
    def _are_measures(cls, names: list[str]) -> list[str]:
        for name in names:
            find_measure(name)
        return names

    @field_validator("race", "stages")
    @classmethod
    def _ascends(cls, steps: list[Any]) -> list[Any]:
        if any(a >= b for a, b in pairwise(getattr(step, "until", step) for step in steps)):
            raise ValueError("must be in ascending order")
        return steps

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.mutation_rate and not any(self.mutators.values()):
            raise ValueError("mutators needs at least one chance above zero")
        if self.crossover_rate and not any(self.crossovers.values()):
            raise ValueError("crossover_rate is above zero, but crossovers offers none")
        if not self.shared_seeds and (self.race or self.warm_up or self.selection == "lexicase"):
            raise ValueError("race, warm_up and lexicase selection need shared_seeds = true")
        return self


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Layers of settings as one, table by table. The word "none" stands for TOML's missing None.

    `kwargs` belongs to an environment, so its words stay text. It may be given as JSON.
    """
    values: dict[str, Any] = {}
    for layer in layers:
        if any(limit in layer for limit in LIMITS):
            values |= dict.fromkeys(LIMITS)
        _update(values, layer)
    return values


def for_toml(value: Any, key: str = "") -> Any:
    """Settings without None, which `merged` reads back as they were."""
    if key == "kwargs":
        text = json.dumps(value, ensure_ascii=False)
        return text if "null" in text or '"none"' in text else value
    if isinstance(value, dict):
        return {name: for_toml(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(for_toml, value))
    return "none" if value is None else value


def _update(values: dict[str, Any], changes: Mapping[str, Any], in_kwargs: bool = False) -> None:
    for path, value in changes.items():
        key, *inner = [str(path)] if in_kwargs else str(path).split(".")
        for name in reversed(inner):
            value = {name: value}
        if key == "kwargs" and isinstance(value, str) and not in_kwargs:
            value = _from_json(value)
        if isinstance(value, Mapping):
            if not isinstance(values.get(key), dict):
                values[key] = {}
            _update(values[key], value, in_kwargs or key == "kwargs")
        elif in_kwargs:
            values[key] = value
        elif isinstance(value, list):  # Each of `stages` is a table.
            values[key] = [merged(item) if isinstance(item, Mapping) else item for item in value]
        else:
            values[key] = None if isinstance(value, str) and value.lower() == "none" else value


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise UserError(f"kwargs is a table, or a JSON object as text, not {text!r:.100}") from None
