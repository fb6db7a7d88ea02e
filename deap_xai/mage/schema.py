"""What a task looks like to a graph, and what a search may build graphs from."""

import keyword
import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from deap_xai.core.errors import OWN_CODE, UserError, unknown
from deap_xai.core.portable import Portable
from deap_xai.core.task import Task
from deap_xai.mage.library import IMAGE, PLACE, POINT, SCALAR, Function, registered, type_name
from deap_xai.mage.sums import SUM

PAPER_CONSTANTS = (-1.0, 0.5, 2.0, 0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0)
MAX_NODES = 2000
RESERVED = ("action", "format", "task", "options", "nan")
"""Names that mean something else in a policy file."""


class Schema(Portable):
    """Typed inputs, actions and functions: `Schema({"x": float, "view": Image}, ["stay", "go"])`.

    A graph may call any of `functions`, by default all that are registered now. Random graphs and
    mutations draw from those named in `library` (by default the paper's and the user's, as far as
    the inputs can feed them) and from `constants`, on chromosomes of `columns` nodes.
    """

    def __init__(
        self,
        inputs: Mapping[str, Any],
        actions: Sequence[str],
        *,
        library: Iterable[str] | None = None,
        constants: Iterable[float] = PAPER_CONSTANTS,
        columns: int = 100,
        functions: Iterable[Function] | None = None,
    ) -> None:
        self.inputs = {
            name: kind if isinstance(kind, str) else type_name(kind, name)
            for name, kind in inputs.items()
        }
        self.actions = tuple(actions)
        self.constants = tuple(map(float, constants))
        self.columns = columns
        self.functions = registered() if functions is None else {f.name: f for f in functions}
        self.functions[SUM.name] = SUM
        self._check()
        self.library = self._usable(library)

    def replace(self, **changes: Any) -> "Schema":
        """This schema with another `library`, `constants`, `columns` or `functions`."""
        kept = {"library": self.library, "constants": self.constants, "columns": self.columns}
        arguments: dict[str, Any] = kept | {"functions": self.functions.values()} | changes
        return Schema(self.inputs, self.actions, **arguments)

    @cached_property
    def makers(self) -> dict[str, tuple[Function, ...]]:
        """The library by the type that each function returns. Each type has a chromosome."""
        functions = [self.functions[name] for name in self.library]
        types = sorted({function.result for function in functions})
        return {kind: tuple(f for f in functions if f.result == kind) for kind in types}

    @cached_property
    def terminals(self) -> tuple[str | float, ...]:
        """What a node can read besides other nodes."""
        return (*self.inputs, *self.constants)

    @cached_property
    def arity(self) -> int:
        """The most arguments that a function of the library takes."""
        return max(len(self.functions[name].signatures[0]) for name in self.library)

    def _check(self) -> None:
        for kind, names in (("input", self.inputs), ("action", self.actions)):
            if not names or len(set(names)) < len(names):
                raise UserError(f"a graph needs {kind}s with different names, not {list(names)}")
            for name in names:
                if not is_free_name(name):
                    raise UserError(f"{name!r} cannot name an {kind}; use a plain identifier")
        if not all(map(math.isfinite, self.constants)):
            raise UserError(f"constants must be finite numbers, not {self.constants}")
        if not 1 <= self.columns <= MAX_NODES:
            raise UserError(f"columns must be from 1 to {MAX_NODES}, not {self.columns}")

    def _usable(self, library: Iterable[str] | None) -> tuple[str, ...]:
        """The names of the functions whose arguments can be supplied."""
        by_default = (name for name, function in self.functions.items() if function.offered)
        names = sorted(by_default if library is None else set(library))
        for name in names:
            if name not in self.functions:
                raise UserError(f"{unknown('function', name, self.functions)} ({OWN_CODE})")
        offered = [self.functions[name] for name in names]
        reached = {*self.inputs.values(), *([SCALAR] if self.constants else [])}
        for _ in {function.result for function in offered} | {None}:
            usable = [f for f in offered if any(map(reached.issuperset, f.signatures))]
            reached |= {function.result for function in usable}
        # A task without images simply goes without the functions that need them.
        excused = {IMAGE, POINT, PLACE, *(f.result for f in offered)} if library is None else set()
        for function in offered:
            missing = set(function.signatures[-1]) - reached - excused
            if missing and function not in usable:
                raise UserError(
                    f"{function.name} needs the type {min(missing)!r}, "
                    "which no input has and no usable function returns"
                )
        if not any(function.result == SCALAR for function in usable):
            raise UserError("the library needs a function that returns a scalar, for the outputs")
        return tuple(function.name for function in usable)

    def __repr__(self) -> str:
        return f"<schema {', '.join(self.inputs)} -> {', '.join(self.actions)}>"


class GraphTask(Task):
    """A task that graphs can play."""

    schema: Schema
    fixed_inputs: tuple[str, ...] = ()
    """Those that are the same in every state."""

    @abstractmethod
    def inputs(self, observation: Any) -> Any:
        """The values of `schema.inputs`, in order, for one observation."""

    def after(self, observation: Any, previous_action: Any) -> Any:
        """The observation as a trace holds it when this action of the environment came before."""
        return observation


def is_free_name(name: str) -> bool:
    """Whether a policy file can use `name` for a value."""
    return name.isidentifier() and not keyword.iskeyword(name) and name not in RESERVED
