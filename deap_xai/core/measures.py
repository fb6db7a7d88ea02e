"""Named measures of an individual, and the ranking that orders them into a fitness."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import isnan
from statistics import fmean, median, pstdev
from typing import Any, TypeVar

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError, unknown
from deap_xai.core.fitness import Scores
from deap_xai.core.individual import Individual

Measure = Callable[[Any, Episodes], float]
"""A number from an individual and its episodes. It sets `needs_counters` if it reads those."""
AnyMeasure = TypeVar("AnyMeasure", bound=Measure)

MEASURES: dict[str, Measure] = {}
_SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "median": median,
    "mean": fmean,
    "max": max,
    "min": min,
    "sd": pstdev,
}


def measure(function: AnyMeasure) -> AnyMeasure:
    """Make `function(individual, episodes)` available by name in rankings and settings."""
    MEASURES[function.__name__] = function
    return function


def needs_counters(function: AnyMeasure) -> AnyMeasure:
    """Mark a measure that reads `episodes.counters`, so that evaluators record them."""
    vars(function)["needs_counters"] = True
    return function


@measure
def size(individual: Individual, episodes: Episodes) -> float:
    """The number of tests and terms, or of active nodes."""
    return individual.size


@dataclass(frozen=True)
class Summary:
    """A statistic of one episode measure, such as `mean(highest_tile)`."""

    statistic: str
    column: str

    def __call__(self, individual: Individual, episodes: Episodes) -> float:
        if self.column not in episodes.measures:
            self.require_in(episodes.measures)
        return _SUMMARIES[self.statistic](episodes.measures[self.column])

    def require_in(self, columns: Collection[str]) -> None:
        if self.column not in columns:
            raise UserError(unknown("episode measure", self.column, columns))


def find_measure(name: str) -> Measure:
    """The measure called `name`: a registered one, or a summary such as `median(return)`."""
    if call := re.fullmatch(r"\s*(\w+)\s*\(\s*(\w+)\s*\)\s*", name):
        if call[1] not in _SUMMARIES:
            raise UserError(unknown("statistic", call[1], _SUMMARIES))
        return Summary(call[1], call[2])
    if name not in MEASURES:
        raise UserError(unknown("measure", name, [*MEASURES, "mean(return)"]))
    return MEASURES[name]


class Ranking:
    """Measures in order of importance: `Ranking("mean(return)", "-size")`.

    Each is a name or a callable `(individual, episodes)`, and is maximised. A leading minus
    minimises a named measure; `(callable, -1)` minimises a callable.
    """

    def __init__(self, *measures: str | Measure | tuple[Measure, int]) -> None:
        if not measures:
            raise UserError("a ranking needs at least one measure, such as 'mean(return)'")
        self.names, self.measures, self.weights = zip(*map(_resolved, measures), strict=True)
        self.needs_counters = any(hasattr(each, "needs_counters") for each in self.measures)

    def __call__(self, individual: Individual, episodes: Episodes) -> Scores:
        values = [measure(individual, episodes) for measure in self.measures]
        for name, value in zip(self.names, values, strict=True):
            if not hasattr(value, "__float__") or isnan(value):
                shown = "NaN" if value != value else f"{value!r:.40}"
                message = f"the measure {name} is {shown}, which has no rank, for:\n{individual}"
                raise UserError(message)
        return Scores.of(values, self.weights, episodes)


def _resolved(given: str | Measure | tuple[Measure, int]) -> tuple[str, Measure, float]:
    if isinstance(given, str):
        name = given.strip().removeprefix("-").strip()
        return name, find_measure(name), -1.0 if given.strip().startswith("-") else 1.0
    function, sign = (given, 1) if callable(given) else given
    return getattr(function, "__name__", repr(function)), function, -1.0 if sign < 0 else 1.0
