"""Gives a name to each number and image in an observation, and to each action."""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from deap_xai.core.errors import UserError

MAX_INPUTS = 1024
MAX_ACTIONS = 256
_RESERVED = {"act", "action", "argmax", "best", "float", "format", "gymnasium", "make_env", "max"}
_RESERVED |= {"move", "np", "observation", "options", "task"}


class Input(NamedTuple):
    name: str
    code: str
    """The Python expression that reads it from `observation`."""
    kind: str
    """One of "number", "category" and "image"."""


def inputs_of(space: Space[Any], names: Sequence[str] | None) -> tuple[Input, ...]:
    """The inputs in a space, in order, with `names` if given."""
    inputs = list(_leaves(space, "", "observation"))
    if len(inputs) > MAX_INPUTS:
        raise UserError(f"the observation has {len(inputs)} values; the limit is {MAX_INPUTS}")
    names = _named([each.name for each in inputs], names, "observations")
    return tuple(each._replace(name=name) for each, name in zip(inputs, names, strict=True))


def actions_of(space: Space[Any], names: Sequence[str] | None) -> dict[str, Any]:
    """Each action of a space by name."""
    if isinstance(space, spaces.Discrete):
        choices = [range(int(space.start), int(space.start + space.n))]
    elif isinstance(space, spaces.MultiDiscrete):
        choices = list(map(range, space.start.ravel(), (space.start + space.nvec).ravel()))
    elif isinstance(space, spaces.MultiBinary):
        choices = [range(2)] * prod(space.shape)
    else:
        kind = "continuous" if isinstance(space, spaces.Box) else "not discrete"
        raise UserError(
            f"the actions are {kind} ({space}), and a policy chooses among a few named ones; "
            "wrap the environment to offer a Discrete action space"
        )
    if (count := prod(map(len, choices))) > MAX_ACTIONS:
        raise UserError(f"the environment has {count} actions; the limit is {MAX_ACTIONS}")
    actions = [
        np.array(each, space.dtype).reshape(space.shape) if space.shape else each[0]
        for each in product(*choices)
    ]
    names = _named([f"action_{index}" for index in range(count)], names, "actions")
    return dict(zip(names, actions, strict=True))


def check_names(names: Sequence[str]) -> None:
    """Refuse names that a policy file or exported code could not hold."""
    seen = set()
    for name in names:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
            raise UserError(f"{name!r} cannot be a name: use lower-case letters, digits and _")
        if name in _RESERVED or name in seen:
            raise UserError(f"the name {name!r} is taken; choose another")
        seen.add(name)


def _named(defaults: list[str], names: Sequence[str] | None, what: str) -> Sequence[str]:
    if names is not None and len(names) != len(defaults):
        raise UserError(f"the option {what} needs {len(defaults)} names, not {len(names)}")
    return defaults if names is None else names


def _leaves(space: Space[Any], name: str, code: str) -> Iterator[Input]:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _leaves(part, _joined(name, key), f"{code}[{key!r}]")
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space):
            yield from _leaves(part, _joined(name or "input", index), f"{code}[{index}]")
    elif isinstance(space, spaces.Box) and _is_image(space):
        yield from _channels(space.shape, name or "image", code)
    elif isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        shape = space.shape or ()
        if prod(shape) > MAX_INPUTS:
            raise UserError(f"{space} has over {MAX_INPUTS} values; images must be of type uint8")
        kind = "number" if isinstance(space, spaces.Box) else "category"
        for place in np.ndindex(shape):
            indices = "".join(f"[{index}]" for index in place)
            own = () if name and prod(shape) == 1 else place
            yield Input(_joined(name or "input", *own), f"float({code}{indices})", kind)
    else:
        raise UserError(f"observations in {space} are not supported; wrap the environment")


def _is_image(space: spaces.Box) -> bool:
    return space.dtype == np.uint8 and len(space.shape) in (2, 3) and sorted(space.shape)[-2] >= 8


def _channels(shape: tuple[int, ...], name: str, code: str) -> Iterator[Input]:
    if len(shape) == 2:
        yield Input(name, f"np.ascontiguousarray({code})", "image")
        return
    last = shape[2] <= shape[0]
    for index in range(shape[2] if last else shape[0]):
        channel = f"{code}[{':, :, ' if last else ''}{index}]"
        yield Input(_joined(name, index), f"np.ascontiguousarray({channel})", "image")


def _joined(*parts: object) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", "_".join(map(str, parts)).lower()).strip("_")
    plain = name[:1].isalpha() and name not in _RESERVED and not keyword.iskeyword(name)
    return name if plain else f"input_{name}"
