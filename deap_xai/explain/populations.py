"""Many policies at once: the study of Paul et al. (2026), section 4.2 and Figure 7."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.playing import Map
from deap_xai.explain.behaviour import agreement, watch
from deap_xai.explain.normal_forms import turned
from deap_xai.explain.profiles import DISTANCES, Profile, require_one_task
from deap_xai.explain.semantic import semantic_metrics
from deap_xai.tasks.policy import Policy

Item = TypeVar("Item")
BEHAVIOURAL = {"move_disagreement": "move_agreement", "state_disagreement": "state_agreement"}
DEFAULT_DISTANCES = (
    "nted",
    "mcs_distance",
    "move_entropy_distance",
    "weighted_first_action_agreement_distance",
    "literal_distance",
    "move_disagreement",
)
PREDICTORS = ("weighted_first_action_agreement", "move_entropy")
_WATCHED_GAMES = 5


def pairwise(
    distance: Callable[[Item, Item], float | None], items: Sequence[Item], map_: Map = map
) -> NDArray[np.float64]:
    """The symmetric matrix of `distance`, a row to a job; NaN where it gives None."""
    matrix = np.zeros((len(items), len(items)))
    # Long and short rows alternate, so that each worker's share is about as much work.
    order = sorted(range(len(items)), key=lambda row: min(row, len(items) - 1 - row))
    for row, values in zip(order, map_(partial(_row, distance, items), order), strict=True):
        matrix[row, :row] = matrix[:row, row] = np.array(values, float)
    return matrix


def analyse(
    policies: Sequence[Policy],
    seeds: Sequence[int],
    distances: Sequence[str] = DEFAULT_DISTANCES,
    map_: Map = map,
) -> dict[str, Any]:
    """How metrics and distances relate to the score on `seeds`, as JSON values."""
    require_one_task(policies)
    for name in set(distances) - {*DISTANCES, *BEHAVIOURAL}:
        raise UserError(unknown("distance", name, [*DISTANCES, *BEHAVIOURAL]))
    profiles = list(map_(partial(Profile.of, seeds=seeds), policies))
    scores = np.array([fmean(each.scores) for each in profiles])
    metrics = [
        {"size": each.policy.size, **semantic_metrics(each.policy.program, each.episodes)}
        for each in profiles
    ]
    shared = [name for name in metrics[0] if all(name in row for row in metrics)]
    columns = {name: [row[name] for row in metrics] for name in shared}
    matrices = _matrices(profiles, seeds, distances, map_)
    pairs = np.triu_indices(len(scores), 1)
    gaps = np.abs(scores[:, None] - scores)[pairs]
    return {
        "task": policies[0].task.name,
        "score": policies[0].task.score,
        "episodes": len(seeds),
        "policies": [
            {"program": str(policy.program), "score": score, **row}
            for policy, score, row in zip(policies, scores.tolist(), metrics, strict=True)
        ],
        "matrices": {name: matrix.tolist() for name, matrix in matrices.items()},
        "distances": {name: correlation(matrix[pairs], gaps) for name, matrix in matrices.items()},
        "metrics": {name: correlation(column, scores) for name, column in columns.items()},
        "regression": regression({n: columns[n] for n in PREDICTORS if n in columns}, scores),
    }


def correlation(first: Any, second: Any) -> dict[str, float | None]:
    """Pearson's and Spearman's coefficients; None if either series is constant."""
    from scipy.stats import rankdata  # Slow to import.

    if not np.ptp(first) or not np.ptp(second):
        return {"pearson": None, "spearman": None}
    return {
        "pearson": float(np.corrcoef(first, second)[0, 1]),
        "spearman": float(np.corrcoef(rankdata(first), rankdata(second))[0, 1]),
    }


def regression(predictors: Mapping[str, Sequence[float]], scores: Any) -> dict[str, Any]:
    """The least-squares fit of `scores`, and the share of their variance that it explains."""
    design = np.column_stack([np.ones(len(scores)), *predictors.values()])
    weights = np.linalg.lstsq(design, scores)[0]
    unexplained = np.var(scores - design @ weights)
    has_variance = np.ptp(scores) and len(scores) > design.shape[1]
    return {
        "intercept": float(weights[0]),
        "coefficients": dict(zip(predictors, weights[1:].tolist(), strict=True)),
        "r_squared": float(1 - unexplained / np.var(scores)) if has_variance else None,
    }


def _matrices(
    profiles: list[Profile], seeds: Sequence[int], names: Sequence[str], map_: Map
) -> dict[str, NDArray[np.float64]]:
    """The distances that apply to every pair."""
    matrices = {n: pairwise(DISTANCES[n], profiles, map_) for n in names if n in DISTANCES}
    if behavioural := [name for name in names if name in BEHAVIOURAL]:
        upright = [turned(each.policy, each.normal.renaming) for each in profiles]
        rows = list(map_(partial(_watched, upright, seeds[:_WATCHED_GAMES]), upright))
        for name in behavioural:
            agreed = np.array([[cell[BEHAVIOURAL[name]] for cell in row] for row in rows])
            matrices[name] = 1 - (agreed + agreed.T) / 2
    return {name: matrices[name] for name in names if not np.isnan(matrices[name]).any()}


def _row(distance: Callable[[Item, Item], Any], items: Sequence[Item], row: int) -> list[Any]:
    return [distance(items[row], other) for other in items[:row]]


def _watched(watchers: list[Policy], seeds: Sequence[int], player: Policy) -> list[dict[str, Any]]:
    games = [watch(player, watchers, seed) for seed in seeds]
    return list(map(agreement, zip(*games, strict=True)))
