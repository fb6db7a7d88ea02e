"""The contract between a control problem and everything that searches or explains on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from deap_xai.core.episodes import Episodes, Trace
from deap_xai.core.individual import Individual
from deap_xai.core.model import Model
from deap_xai.core.portable import Portable
from deap_xai.core.source import Source

if TYPE_CHECKING:
    import gymnasium


class Task(Portable, ABC):
    """A control problem with its options fixed. Construct one as `Kind(name, **options)`.

    A program's score on a seed never depends on what was played before.
    """

    name: str
    options: Model
    """Everything that affects play. A saved policy states them all."""
    actions: tuple[str, ...]
    kinds: tuple[str, ...]
    """The genomes that can play ("rules", "mage"), the default first."""
    measures: tuple[str, ...] = ("return", "steps")
    """The names of an episode's measures."""
    score = "return"
    """The episode measure that headlines results."""
    held_out_episodes = 100
    """How many episodes a final score takes by default."""
    seeds_per_job = 8
    """How many episodes of one program a worker is handed at most."""
    symmetries: tuple[Mapping[str, str], ...] = ()
    """Renamings of the actions, other than the identity, that leave the task the same."""
    pivot: str | None = None
    """The action that a policy's most-played one is rotated to before it is compared."""

    @abstractmethod
    def read(self, source: Source) -> Individual:
        """The program that `source` spells out."""

    @abstractmethod
    def play(self, program: Any, seeds: Sequence[int], *, counters: bool = False) -> Episodes:
        """Play one episode for each seed."""

    @abstractmethod
    def trace(self, program: Any, seed: int) -> Trace:
        """Play the episode of `seed` again, keeping every step."""

    @abstractmethod
    def act(self, program: Any, trace: Trace) -> list[int]:
        """The action that `program` would take at each step of any policy's trace."""

    @abstractmethod
    def make_env(self, render_mode: str | None = None) -> "gymnasium.Env[Any, Any]":
        """The stock Gymnasium environment that `play` agrees with."""

    def env_action(self, action: int) -> Any:
        """What `make_env()` calls the action at index `action` of `actions`."""
        return action

    def for_search(self, cache_mb: float | None) -> "Task":
        """This task as a search plays it: remembering up to `cache_mb`, if that makes it faster."""
        return self

    def with_options(self, **changes: Any) -> Self:
        """The same task with some options changed."""
        options = self.options.model_dump() | changes
        return type(self)(self.name, **options)  # type: ignore[call-arg]

    def caveat(self) -> str | None:
        """What a reader must know to interpret a score under these options."""
        return None

    def __repr__(self) -> str:
        return f"<task {self.name}>"
