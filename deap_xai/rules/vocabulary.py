"""What a task lets a rule list say, and what a task that plays rule lists provides."""

import sys
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_xai.core.episodes import Trace
from deap_xai.core.task import Task
from deap_xai.rules.model import Best, Sum


class Property(NamedTuple):
    """One nameable fact about the state. One name may exist with several arities."""

    name: str
    arity: int = 0
    """How many actions it is asked about."""
    boolean: bool = False
    unit: str = ""
    """Search compares two properties directly only if they share a unit."""
    categorical: bool = False
    """Whether its values are labels, worth testing for equality."""
    meaning: str = ""


@dataclass(frozen=True)
class Vocabulary:
    actions: tuple[str, ...]
    properties: tuple[Property, ...]
    max_lookahead: int = 0
    decimals: int | None = None
    """The decimal places that a weight may have, where the task computes in fixed point."""
    max_weight: float = sys.float_info.max
    skips_illegal: bool = False
    """Whether an entry whose action is illegal is passed over."""

    @cached_property
    def by_signature(self) -> dict[tuple[str, int], Property]:
        return {(each.name, each.arity): each for each in self.properties}

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.properties))


class RuleTask(Task):
    """A task that rule lists can play.

    Its counters, for each episode: `actions`; `entries`, how often each entry (last, the default)
    decided; and for each clause in reading order `clause_moves` and `clause_rewards`, the moves
    on which it held while its entry's action was the one played, and their summed reward.
    """

    @property
    @abstractmethod
    def vocabulary(self) -> Vocabulary: ...

    @abstractmethod
    def values(self, total: Sum, trace: Trace) -> NDArray[np.float64]:
        """A weighted sum at each step of `trace`, exactly as a policy computes it."""

    @abstractmethod
    def move_values(self, best: Best, trace: Trace) -> NDArray[np.float64]:
        """What `best` makes of each action at each step; NaN where the action is illegal."""

    @abstractmethod
    def sample(self, seeds: Sequence[int]) -> Trace:
        """Typical states, from which a search takes scales and thresholds."""
