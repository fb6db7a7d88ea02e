"""A digest of settings and users' code that is the same in every process.

A pickle would not do: it holds file names, line numbers and the order of sets. Code from an
installed library counts by its name, and a user's own by what it does and refers to.
"""

import hashlib
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from deap_xai.core.portable import Portable

_LIBRARIES = (
    "<frozen",
    f"{Path(__file__).parents[1]}/",
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
# A search seeds these itself.
_GLOBAL_GENERATORS = {id(random.random.__self__), id(np.random.seed.__globals__["_rand"])}  # type: ignore[attr-defined]


def fingerprint(value: Any) -> str:
    """Twelve hexadecimal digits."""
    seen: dict[int, tuple[str, Any]] = {}

    def digest(value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) not in seen:
            seen[id(value)] = "cycle", value  # Holding the value keeps its id from being reused.
            if isinstance(value, dict):
                parts = sorted(f"{digest(key)}: {digest(item)}" for key, item in value.items())
            elif isinstance(value, set | frozenset):
                parts = sorted(map(digest, value))
            else:
                parts = list(map(digest, _parts(value)))
            seen[id(value)] = (
                hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest(),
                value,
            )
        return seen[id(value)][0]

    return digest([value])


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        name_or_code: list[Any] = [value.__module__, value.__qualname__]
        if not value.__code__.co_filename.startswith(_LIBRARIES):
            name_or_code = [value.__code__, _referred_to(value)]
        return *name_or_code, value.__defaults__, value.__kwdefaults__, cells
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, type):
        if _is_library(sys.modules.get(value.__module__)):
            return value.__module__, value.__qualname__
        members = vars(value).items()
        own = {name: each for name, each in members if name[:2] != "__" or callable(each)}
        return value.__bases__, own
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # As in `njit`, `cache`.
        return [value.__wrapped__]
    return [] if id(value) in _GLOBAL_GENERATORS else _state(value)


def _state(value: Any) -> list[Any]:
    """What a pickle would hold, without anything that is only remembered."""
    try:
        reduced = (
            [type(value), vars(value)] if isinstance(value, Portable) else value.__reduce_ex__(4)
        )
    except Exception:
        return [type(value)]

    def settled(part: Any) -> Any:
        if not isinstance(part, dict):
            return list(part) if isinstance(part, Iterator) else part
        kind = type(value)
        cached = [name for name in part if isinstance(getattr(kind, str(name), 0), cached_property)]
        return {name: each for name, each in part.items() if name not in cached}

    return list(map(settled, reduced))


def _referred_to(function: FunctionType) -> dict[str, Any]:
    """The globals that `function` names, and what it names in the user's other modules."""
    names = list(_names(function.__code__))
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for module in [each for each in found.values() if isinstance(each, ModuleType)]:
        if not _is_library(module):
            inner = vars(module)
            found |= {f"{module.__name__}.{name}": inner[name] for name in names if name in inner}
    return found


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_library(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    return (getattr(module, "__file__", None) or "<frozen").startswith(_LIBRARIES)
