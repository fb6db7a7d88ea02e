"""Two policies side by side: structure, meaning, behaviour and score."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

from deap_xai.core.playing import Map
from deap_xai.core.scores import interval, summary
from deap_xai.explain.behaviour import Matches, agreement, difference_at, watch
from deap_xai.explain.common_subgraph import common_subgraph
from deap_xai.explain.normal_forms import turned
from deap_xai.explain.profiles import DISTANCES, Profile, require_one_task
from deap_xai.tasks.policy import Policy


def comparison(
    first: Policy, second: Policy, seeds: Sequence[int], *, normalise: bool = True, map_: Map = map
) -> dict[str, Any]:
    """Every distance between two policies, as JSON values. Each plays under its own options."""
    require_one_task([first, second])
    one, two = (Profile.of(each, seeds, normalise=normalise, map_=map_) for each in (first, second))
    shared = common_subgraph(one.tree, two.tree)
    turn = two.turn_towards(one)
    second = turned(second, turn)
    games = list(map_(partial(_both_ways, first, second), seeds))
    parting = (
        difference_at(first, second, seed, int(matches.argmin()))
        for seed, (matches, _) in zip(seeds, games, strict=True)
        if not matches.all()
    )
    return {
        "task": first.task.name,
        "score": first.task.score,
        "episodes": len(seeds),
        "policies": [_described(one), _described(two)],
        "differing_options": differing_options(first, second),
        **{
            name: measure(one, two) for name, measure in DISTANCES.items() if name != "mcs_distance"
        },
        "mcs_distance": shared.distance,
        "mcs_size": shared.size,
        "mcs_exact": shared.exact,
        "rotation": {action: name for action, name in turn.items() if action != name},
        **agreement([matches for both in games for matches in both]),
        "first_difference": next(parting, None),
        "score_difference": paired_difference(one.scores, two.scores),
    }


def differing_options(first: Policy, second: Policy) -> list[str]:
    ours, theirs = (each.task.options.model_dump() for each in (first, second))
    return [key for key in ours | theirs if ours.get(key) != theirs.get(key)]


def paired_difference(first: Sequence[float], second: Sequence[float]) -> dict[str, Any]:
    """The `mean` of first minus second, seed by seed, with its 95% `interval`."""
    differences = [mine - theirs for mine, theirs in zip(first, second, strict=True)]
    return {"mean": fmean(differences), "interval": interval(differences)}


def _both_ways(first: Policy, second: Policy, seed: int) -> list[Matches]:
    (matches,) = watch(first, [second], seed)
    if matches.all() and first.task.options == second.task.options:
        return [matches, matches]  # The second policy's game is the same one.
    return [matches, *watch(second, [first], seed)]


def _described(profile: Profile) -> dict[str, Any]:
    policy = profile.policy
    return {
        "kind": policy.kind,
        "size": policy.size,
        "lookahead": policy.lookahead,
        "caveat": policy.task.caveat(),
        "held_out": summary(profile.episodes),
        "measures": profile.episodes.measures,
        "normal_form": str(profile.normal.program),
        "tree_size": profile.tree.size,
        **profile.metrics,
    }
