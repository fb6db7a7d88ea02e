"""A DEAP fitness that compares measure by measure and carries the episodes behind it."""

from collections.abc import Iterable, Sequence
from math import isnan
from operator import mul
from typing import Any

from deap import base

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError


class Scores(tuple[float, ...]):
    """What `evaluate` returns: fitness values that know their directions and their episodes."""

    weights: tuple[float, ...]
    episodes: Episodes

    @classmethod
    def of(
        cls, values: Iterable[float], weights: tuple[float, ...], episodes: Episodes
    ) -> "Scores":
        scores = cls(values)
        scores.weights, scores.episodes = weights, episodes
        return scores


class Fitness(base.Fitness):
    """Lexicographic fitness: the first measure decides, and later ones break ties.

    Assigning `Scores` to `values` adopts their weights and episodes, and deleting `values` drops
    them, so the episodes are never stale. A plain tuple is maximised throughout, unless a
    subclass declares `weights`.
    """

    weights: tuple[float, ...] = ()
    wvalues: tuple[float, ...] = ()
    _values: tuple[float, ...] = ()

    def __init__(self, values: Sequence[float] = ()) -> None:
        if len(values):
            self.values = values

    @property
    def values(self) -> Sequence[float]:
        return self._values

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        if any(map(isnan, values)):
            raise UserError(f"a fitness cannot hold NaN, which has no rank: {tuple(values)}")
        if isinstance(values, Scores):
            self.weights = values.weights
        else:
            values = tuple(values)
            self.weights = type(self).weights or (1.0,) * len(values)
            if len(values) != len(self.weights):
                raise UserError(f"expected {len(self.weights)} fitness values, got {values}")
        self._values = values
        self.wvalues = tuple(map(mul, values, self.weights))

    @values.deleter
    def values(self) -> None:
        self._values = self.wvalues = ()

    @property
    def episodes(self) -> Episodes:
        """The episodes that earned these values."""
        if not isinstance(self._values, Scores):
            raise UserError("this individual has no episodes; score it with an Evaluator first")
        return self._values.episodes

    def __deepcopy__(self, memo: dict[int, Any]) -> "Fitness":
        clone = object.__new__(type(self))
        clone.weights, clone.wvalues, clone._values = self.weights, self.wvalues, self._values
        return clone
