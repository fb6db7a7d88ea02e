"""Chooses a pupil's terms: those that best explain which of its trial moves paid."""

from collections.abc import Sequence

import numpy as np

from deap_xai.search.objects.formulas import ONE, Formula, Key, size_of

SHARPNESS: Key = ("", ONE)
"""In a pupil's formula, the cost of moving the stick, which a graph scales to 1."""
_NEW_TERMS = 3
_SURE = 3.5
"""A new term's effect must be so many standard errors from nothing."""
_SHORTLIST = 30
_COST_OF_SIZE = 0.3


def solved(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Least squares from its normal equations, damped, as terms may be all but equal."""
    return np.linalg.solve(matrix + np.diag(np.diag(matrix) * 1e-4 + 1e-9), right)


def regrown(
    formula: Formula,
    keys: Sequence[Key],
    slopes: np.ndarray,
    gains: np.ndarray,
    reach: float,
    max_size: int,
) -> Formula:
    """`formula` with a few of `keys` added at weight 0, and others dropped to make room.

    Args:
        formula: The present weights, whose keys come first in `keys`.
        keys: The terms on offer.
        slopes: For each key and move, how its weight changes the log of that move's chance.
        gains: Each move's advantage.
        reach: The length, in `slopes`, of the step over which a newcomer must beat those that go.
        max_size: The greatest size of the result.
    """
    scales = np.linalg.norm(slopes, axis=1) + 1e-9
    slopes = slopes / scales[:, None]
    held, weights = list(range(len(formula))), np.zeros(len(keys))
    weights[held] = np.array(list(formula.values())) * scales[held]
    for _ in range(_NEW_TERMS):
        newcomer = _newcomer(keys, held, slopes, gains)
        if newcomer is None:
            break
        trial = [*held, newcomer]
        products = slopes[trial] @ slopes[trial].T
        step = solved(products, slopes[trial] @ gains)
        target = weights[trial] + step * reach / np.sqrt(step @ products @ step)
        kept = _fitting([keys[index] for index in trial], products, target, max_size)
        if len(held) not in kept:
            slopes[newcomer] = 0
            continue
        # The terms that stay take over the work of those that go.
        inherited = solved(products[np.ix_(kept, kept)], (products @ weights[trial])[kept])
        held = [trial[place] for place in kept]
        weights[:] = 0
        weights[held] = inherited
    return {keys[index]: float(weights[index] / scales[index]) for index in held}


def graph_size(keys: Sequence[Key]) -> int:
    return size_of(key for key in keys if key != SHARPNESS)


def _newcomer(
    keys: Sequence[Key], held: list[int], slopes: np.ndarray, gains: np.ndarray
) -> int | None:
    """The key that explains most of what the held ones leave, for its size; None if none does."""
    mine = slopes[held]
    products, overlaps = mine @ mine.T, mine @ slopes.T
    shares = solved(products, overlaps)
    unexplained = gains - solved(products, mine @ gains) @ mine
    novelty, effects = 1 - (overlaps * shares).sum(axis=0), slopes @ unexplained
    size = graph_size([keys[index] for index in held])
    merits = {}
    for index in np.argsort(-(effects**2) / (novelty + 0.01), kind="stable")[:_SHORTLIST].tolist():
        if novelty[index] > 0.003:
            error = np.linalg.norm((slopes[index] - shares[:, index] @ mine) * unexplained)
            if (sureness := abs(effects[index]) / (error + 1e-12)) > _SURE:
                cost = graph_size([keys[each] for each in (*held, index)]) - size
                merits[index] = sureness**2 / (1 + _COST_OF_SIZE * cost)
    return max(merits, key=merits.__getitem__, default=None)


def _fitting(keys: list[Key], products: np.ndarray, target: np.ndarray, max_size: int) -> list[int]:
    """Which keys to keep, to come closest to `target` within the size. The last is the newcomer."""
    wanted = products @ target

    def fit(kept: list[int]) -> float:
        return float(wanted[kept] @ solved(products[np.ix_(kept, kept)], wanted[kept]))

    def size(kept: list[int]) -> int:
        return graph_size([keys[place] for place in kept])

    old = list(range(len(keys) - 1))
    kept = [*old, len(old)]
    while size(kept) > max_size:
        whole, length = fit(kept), size(kept)
        fewer = [[p for p in kept if p != place] for place in kept if keys[place][1] != ONE]
        kept = min(fewer, key=lambda rest: (whole - fit(rest)) / (length - size(rest)))
    return kept if fit(kept) >= fit(old) else old
