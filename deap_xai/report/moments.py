"""Chooses the steps of an episode that are worth a reader's time."""

from collections.abc import Iterable
from itertools import chain, zip_longest

import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.report.page import number

_RARE = 0.5
"""An action is rare below this part of an equal share."""
_APART = 12
_LEAD_UP = 3
"""How many steps before a moment are shown for each one after it."""


def moments(trace: Trace, actions: tuple[str, ...], steps: range, count: int) -> dict[int, str]:
    """At most `count` of `steps`, each with its reason: both ends, then the most telling."""
    rewards, played = (np.array(each)[steps] for each in (trace.rewards, trace.actions))
    surprise = np.abs(rewards - np.median(rewards))
    # Among equal rewards, a fixed shuffle spreads the choice over the episode.
    order = np.lexsort((np.random.default_rng(0).random(len(steps)), -surprise))
    paid = ((steps[i], f"reward {number(rewards[i])}") for i in order if surprise[i])
    uses = np.bincount(played)
    rare = (
        (
            steps[np.flatnonzero(played == action)[int(part * uses[action])]],
            f"rare: {actions[action]}",
        )
        for part in (0, 0.5)
        for action in np.argsort(uses, kind="stable")
        if 0 < uses[action] < _RARE * len(steps) / len(actions)
    )
    ends = [(steps[-1], "last"), (steps[0], "first")]
    found: dict[int, str] = {}

    def take(candidates: Iterable[tuple[int, str]]) -> None:
        for step, reason in candidates:
            if len(found) < count and all(abs(step - other) >= _APART for other in found):
                found[step] = reason

    take(filter(None, chain(ends, *zip_longest(rare, paid))))
    take((step, "in play") for step in spread(steps, count - len(found) + 2))
    return found


def spread(steps: range, count: int) -> list[int]:
    """At most `count` of `steps`, evenly spaced, with both ends."""
    return np.linspace(steps[0], steps[-1], min(count, len(steps))).round().astype(int).tolist()


def by_nearness(steps: range, centres: list[int]) -> list[int]:
    """`steps`, those closest to a centre first. Any prefix is a clip around each centre."""
    after = np.subtract.outer(np.array(steps), centres)
    distance = np.where(after > 0, _LEAD_UP * after, -after)
    distance[:, np.equal(centres, steps[0])] //= _LEAD_UP  # Nothing leads up to the first step.
    return [steps[index] for index in np.argsort(distance.min(axis=1), kind="stable")]
