"""Estimates and tests over runs. Intervals are 95% expanded percentile bootstraps, of one seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
Array = NDArray[np.float64]
Figures = dict[str, Any]


def interquartile_mean(values: ArrayLike) -> Any:
    """The mean along the last axis, without the lowest and highest quarters (rounded down)."""
    ordered = np.sort(values)
    cut = ordered.shape[-1] // 4
    return ordered[..., cut : ordered.shape[-1] - cut].mean(axis=-1)


def describe(values: Sequence[float]) -> Figures:
    """`sd`, and `mean`, `median` and `iqm` each with `_low` and `_high`; None without a spread."""
    sample = np.array(values, float)
    rows = np.vstack([sample, sample[_resamples(len(sample))]])
    estimates = {
        "mean": rows.mean(1),
        "median": np.median(rows, 1),
        "iqm": interquartile_mean(rows),
    }
    figures: Figures = {"sd": float(sample.std(ddof=1)) if len(sample) > 1 else None}
    for name, estimate in estimates.items():
        figures |= _with_interval(name, estimate, len(sample))
    return figures


def compare(first: Sequence[float], second: Sequence[float]) -> Figures:
    """The two-sided Mann-Whitney test (`u`, `p`), and the probability of `improvement`.

    That is the chance that a run of `first` beats a run of `second`, a tie counting half.
    """
    from scipy.stats import mannwhitneyu

    test = mannwhitneyu(first, second)
    ordered = np.sort(second)
    below, up_to = (np.searchsorted(ordered, first, side) for side in ("left", "right"))
    mine, theirs = _weights(len(first)), _weights(len(second), stream=1)
    share_under = np.pad(theirs.cumsum(axis=1), ((0, 0), (1, 0)))
    chances = (mine * (share_under[:, below] + share_under[:, up_to]) / 2).sum(axis=1).clip(0, 1)
    chances[0] = test.statistic / (len(first) * len(second))
    # Some versions of SciPy give NaN when all the values are equal.
    figures = {"u": float(test.statistic), "p": float(np.nan_to_num(test.pvalue, nan=1.0))}
    return figures | _with_interval("improvement", chances, min(len(first), len(second)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment of one family of tests, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    steps = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(steps).clip(max=1)
    return adjusted.tolist()


def band(curves: Array) -> tuple[Array, Array, Array]:
    """The mean of curves (one a row), and the two ends of its interval at each point."""
    means = _weights(len(curves)) @ curves
    low, high = np.quantile(means[1:], _tails(len(curves)), axis=0)
    return curves.mean(axis=0), low, high


def _tails(size: int) -> tuple[float, float]:
    """Resamples of few runs vary too little, so the quantiles move out (Hesterberg, 2015)."""
    from scipy.special import ndtr, stdtrit

    freedom = max(size - 1, 1)
    tail = float(ndtr(-np.sqrt(size / freedom) * stdtrit(freedom, 0.975)))
    return tail, 1 - tail


def _resamples(size: int, stream: int = 0) -> NDArray[np.int64]:
    return np.random.default_rng(stream).integers(size, size=(RESAMPLES, size))


def _weights(size: int, stream: int = 0) -> Array:
    """Each value's share of the sample itself, and then of each resample."""
    cells = _resamples(size, stream) + size * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
    return np.vstack([np.ones(size), counts], dtype=np.float64) / size


def _with_interval(name: str, estimates: Array, size: int) -> Figures:
    """The first of `estimates` is the sample's own, and the rest are the resamples'."""
    low, high = np.quantile(estimates[1:], _tails(size)).tolist() if size > 1 else (None, None)
    return {name: float(estimates[0]), f"{name}_low": low, f"{name}_high": high}
