"""What the two genomes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from copy import deepcopy
from typing import Any, Self

from deap_xai.core.fitness import Fitness
from deap_xai.core.highlight import highlighted_block


class Individual(ABC):
    """A program with a fitness, ready for DEAP's algorithms.

    A subclass keeps its genes in immutable values that operators replace, so clones share them.
    `str` gives the program as a policy file holds it.
    """

    origin = "initial"
    """The operator that made this individual."""

    def __init__(self) -> None:
        self.fitness = Fitness()

    @property
    @abstractmethod
    def key(self) -> Hashable:
        """The program without its inactive genes: equal keys play equally."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How much there is to read."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def dump(self) -> Any:
        """Every gene as JSON values, for a checkpoint. `toolbox.restore` is the inverse."""

    def _repr_html_(self) -> str:
        return highlighted_block(str(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Individual) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), fitness=deepcopy(self.fitness, memo))
        return clone
