"""Typed functions that a graph's nodes can call, and the registry that holds them."""

import builtins
import inspect
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import product, takewhile
from types import NoneType, UnionType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from deap_xai.core.errors import UserError, raised_by_user

Image: TypeAlias = np.ndarray
"""Rows by columns of 8-bit grey levels. All images of one graph have the same size."""
Point: TypeAlias = tuple[int, int]
"""A row and a column, counted from 1."""
Place: TypeAlias = tuple[float, float]
"""The centre of a thing: as a `Point`, but between pixels, and NaN if the thing is not there."""
Plain = TypeVar("Plain", bound=Callable[..., Any])

IMAGE, SCALAR, POINT, PLACE = "image", "scalar", "point", "thing"
_TYPE_NAMES: dict[Any, str] = {Image: IMAGE, float: SCALAR, Point: POINT, Place: PLACE}
_PROMISES = {
    IMAGE: "a two-dimensional array of uint8, of the same size as the images it reads",
    SCALAR: "a number",
    POINT: "two whole numbers",
    PLACE: "two numbers",
}
_REGISTRY: dict[str, "Function"] = {}


@dataclass(frozen=True)
class Function:
    """A plain function, with the types that its annotations declare."""

    name: str
    plain: Callable[..., Any]
    signatures: tuple[tuple[str, ...], ...]
    """The argument types that it accepts, longest first."""
    result: str
    paper_name: str | None = None
    repeats: int = 0
    """How many more numbers it takes, any number of times."""

    @classmethod
    def of(cls, plain: Callable[..., Any], paper_name: str | None = None) -> "Function":
        """Read the signatures of `plain`: a default or a union of types makes an overload."""
        name = getattr(plain, "__name__", "")
        if name in ("argmax", "joystick", "act", "make_env") or hasattr(builtins, name):
            raise UserError(f"{name} means something else in exported code; choose another name")
        if name == "weighted_sum":
            raise UserError(f"{name} is one of the library's functions; choose another name")
        if not name.isidentifier():
            raise UserError(f"a graph function needs a name of its own; define {plain!r} with def")
        try:
            hints = typing.get_type_hints(plain)
        except NameError as error:
            raise UserError(f"cannot read the annotations of {name}: {error}") from None
        parameters = inspect.signature(plain).parameters.values()
        for needed in [*(parameter.name for parameter in parameters), "return"]:
            if needed not in hints:
                raise UserError(f"{name} needs a type for {needed!r}: Image, float, Point or yours")
        if any(each.kind > each.POSITIONAL_OR_KEYWORD for each in parameters):
            raise UserError(f"{name} must take a fixed number of positional arguments")
        choices = [_alternatives(hints[parameter.name], name) for parameter in parameters]
        required = sum(parameter.default is parameter.empty for parameter in parameters)
        lengths = range(len(choices), required - 1, -1)
        signatures = tuple(types for length in lengths for types in product(*choices[:length]))
        result = float if hints["return"] in (int, bool) else hints["return"]
        return cls(name, plain, signatures, type_name(result, name), paper_name)

    @property
    def meaning(self) -> str:
        """The first line of the docstring."""
        return (inspect.getdoc(self.plain) or "").partition("\n")[0]

    @property
    def shipped(self) -> bool:
        return self.plain.__module__.startswith("deap_xai.")

    @property
    def offered(self) -> bool:
        """Whether random genes may call it by default: the paper's functions and the user's."""
        return bool(self.paper_name) or not self.shipped

    @property
    def call(self) -> Callable[..., Any]:
        """What a node runs: our functions as they are, a user's with checks around it."""
        return self.plain if self.shipped else self._checked_call

    def match(self, types: Sequence[str | None]) -> tuple[str, ...] | None:
        """The first signature that the leading `types` satisfy."""
        if self.repeats:
            numbers = len(list(takewhile(SCALAR.__eq__, map(str, types))))
            return (SCALAR,) * (numbers - (numbers - 1) % self.repeats) if numbers else None
        for signature in self.signatures:
            if tuple(types[: len(signature)]) == signature:
                return signature
        return None

    def _checked_call(self, *arguments: Any) -> Any:
        try:
            value = self.plain(*map(_read_only, arguments))
        except Exception as error:
            shown = ", ".join(map(_shown, arguments))
            raise raised_by_user(error, f"the graph function {self.name}({shown})") from error
        try:
            return _conformed(value, self.result, arguments)
        except (TypeError, ValueError, OverflowError):
            promised = _PROMISES.get(self.result, f"a {self.result}")
            message = f"the graph function {self.name} must return {promised}, not {_shown(value)}"
            raise UserError(message) from None


def graph_function(plain: Plain) -> Plain:
    """Offer an annotated plain function to the graphs of every task made from now on.

    Annotate with `Image`, `float`, `Point`, `Place`, or any class or `NewType`, which then becomes
    a type with its own chromosome. The result is remembered, so it must depend on the arguments
    alone.
    """
    function = Function.of(plain)
    if (earlier := registered().get(function.name)) and earlier.paper_name:
        raise UserError(f"{function.name} is one of the library's functions; choose another name")
    _REGISTRY[function.name] = function
    return plain


def from_paper(paper_name: str) -> Callable[[Plain], Plain]:
    """Register a function of the MAGE paper's Tables 2 to 4, where it is called `paper_name`."""

    def register(plain: Plain) -> Plain:
        _REGISTRY[plain.__name__] = Function.of(plain, paper_name)
        return plain

    return register


def object_function(plain: Plain) -> Plain:
    """Register one of the library's functions that are not in the paper."""
    _REGISTRY[plain.__name__] = Function.of(plain)
    return plain


def registered() -> dict[str, Function]:
    """Every function offered so far, by name."""
    import_module("deap_xai.mage.functions")  # Loads OpenCV, so not before it is needed.
    return dict(sorted(_REGISTRY.items()))


def type_name(annotation: Any, owner: str) -> str:
    """The name of the graph type that `annotation` stands for."""
    if typing.get_origin(annotation) is np.ndarray:
        return IMAGE
    if annotation in _TYPE_NAMES:
        return _TYPE_NAMES[annotation]
    if isinstance(annotation, type | typing.NewType) and annotation not in (int, bool, NoneType):
        return str(annotation.__name__).lower()
    raise UserError(f"{owner}: use Image, float, Point, a class or a NewType, not {annotation!r}")


def _alternatives(annotation: Any, owner: str) -> list[str]:
    is_union = typing.get_origin(annotation) in (typing.Union, UnionType)
    members = typing.get_args(annotation) if is_union else (annotation,)
    return [type_name(member, owner) for member in members if member is not NoneType]


def _read_only(value: Any) -> Any:
    """Other nodes read the same array, so a function that writes to it must fail."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _conformed(value: Any, kind: str, arguments: Sequence[Any]) -> Any:
    """`value` as the library's functions expect one of its `kind`; an error if it is not one."""
    if kind == SCALAR:
        return float(value + 0)
    if kind == PLACE:
        down, across = map(float, value)
        return down, across
    if kind == POINT:
        row, column = map(int, value)
        if (row, column) == tuple(value):
            return row, column
    elif kind == IMAGE:
        if _is_image(value) and {a.shape for a in arguments if _is_image(a)} <= {value.shape}:
            return value
    elif value is not None:
        return value
    raise TypeError


def _is_image(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype == np.uint8


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<{value.dtype} array of shape {value.shape}>"
    return f"{value!r:.40}"
