"""The figures that summarise a set of episodes."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from deap_xai.core.episodes import Episodes


def standard_error(values: Sequence[float]) -> float:
    return stdev(values) / sqrt(len(values)) if len(values) > 1 else 0.0


def interval(values: Sequence[float]) -> list[float] | None:
    """The 95% Student interval of the mean; None for a single value."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # Slow to import, and not needed to play.

    margin = float(stdtrit(len(values) - 1, 0.975)) * standard_error(values)
    return [fmean(values) - margin, fmean(values) + margin]


def summary(episodes: Episodes) -> dict[str, Any]:
    """Means and intervals as JSON values."""
    return {
        "mean": episodes.means(),
        "interval": {name: interval(values) for name, values in episodes.measures.items()},
        "episodes": len(episodes.seeds),
        "distinct_episodes": len(set(episodes.fingerprints)),
    }
