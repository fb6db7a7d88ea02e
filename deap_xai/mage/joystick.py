"""A graph's other way to choose: one output for each axis of a joystick, not for each action."""

import re
from collections.abc import Sequence
from functools import cache

from deap_xai.core.errors import UserError

AXES = ("up", "right", "fire")
_ACTION = re.compile(r"noop|(?:(up)|(down))?(?:(right)|(left))?(fire)?")

Push = tuple[int, int, int]
"""An action on each of `AXES`: 1, 0 or -1."""


def joystick(pushes: Sequence[Push], up: float = 0, right: float = 0, fire: float = 0) -> int:
    """The index of the action that pushes up if `up` > 1 and down if it is < -1, likewise right
    and left, and fires if `fire` > 0; or of the closest action, if the game has no such one.
    """
    scores = [u * up + r * right + f * fire - abs(u) - abs(r) for u, r, f in pushes]
    return scores.index(max(scores))


@cache
def pushes(actions: tuple[str, ...]) -> tuple[Push, ...]:
    """What each action does, read from names such as `upleftfire`."""
    found = []
    for action in actions:
        if not (match := _ACTION.fullmatch(action)):
            raise UserError(f"a joystick has no action {action!r}; end the graph with argmax")
        up, down, right, left, fire = map(bool, match.groups())
        found.append((up - down, right - left, int(fire)))
    return tuple(found)


@cache
def axes(actions: tuple[str, ...]) -> tuple[str, ...]:
    """The axes on which the actions differ."""
    columns = zip(AXES, zip(*pushes(actions), strict=True), strict=True)
    return tuple(axis for axis, column in columns if len(set(column)) > 1)
