"""Everything that is measured of one policy, as JSON values."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from deap_xai.core.episodes import Episodes, Trace
from deap_xai.core.errors import UserError
from deap_xai.core.playing import Map, play_many
from deap_xai.core.scores import summary
from deap_xai.core.task import Task
from deap_xai.explain.data_flow import faithfulness, readable
from deap_xai.explain.nodes import node_table, scores_lost
from deap_xai.explain.normal_forms import normal_form
from deap_xai.explain.recording import Recording
from deap_xai.explain.saliency import image_inputs
from deap_xai.explain.semantic import literals, semantic_metrics, shares
from deap_xai.explain.simplify_rules import without_each_term
from deap_xai.mage.graph import Graph
from deap_xai.rules.model import RuleList
from deap_xai.tasks.policy import Policy

SALIENCY_STATES = 8


def default_episodes(task: Task) -> int:
    """The paper's 50 games on 2048 and Gymnasium tasks, and 3 on Atari."""
    return min(50, max(1, task.held_out_episodes // 10))


def explanation(
    policy: Policy,
    seeds: Sequence[int],
    *,
    frame: int | None = None,
    frozen_on: Task | None = None,
    map_: Map = map,
) -> dict[str, Any]:
    """What `policy` does in the games of `seeds`. `frame` is the one that saliency perturbs.

    A graph's frozen variants are scored on the task `frozen_on`, by default its own.
    """
    task, program, frames = policy.task, policy.program, len(image_inputs(policy))
    if frame is not None and not frames:
        raise UserError(f"frame is for policies that see images, not this {task.name} one")
    if frame is not None and not -frames <= frame < frames:
        raise UserError(f"there is no frame {frame}: this policy sees {frames}, counted from 0")
    (episodes,) = play_many(task, [(program, seeds)], map_, counters=True)
    result: dict[str, Any] = {
        "task": task.name,
        "options": task.options.model_dump(),
        "kind": policy.kind,
        "score": task.score,
        "size": policy.size,
        "lookahead": policy.lookahead,
        "caveat": task.caveat(),
        "held_out": summary(episodes),
        "measures": episodes.measures,
        "actions": dict(zip(task.actions, shares(episodes, "actions"), strict=True)),
        **semantic_metrics(program, episodes),
    }
    if isinstance(program, RuleList):
        return result | _of_rules(task, program, episodes, map_)
    assert isinstance(program, Graph)
    # Each node's frozen variant plays games of its own, which from pixels are dear.
    few = seeds[: -(-len(seeds) // 3)] if frames else seeds
    first = task.trace(program, few[0])
    traces = chain([first], (task.trace(program, seed) for seed in few[1:]))  # They are large.
    result["frozen_episodes"] = len(few)
    result["nodes"] = node_table(frozen_on or task, program, Recording(task, traces), few, map_)
    return result | _of_pixels(policy, first, frame) if frames else result


def newest_read(regions: Mapping[str, np.ndarray]) -> int | None:
    """The last of the frames in `readable` that the policy reads at all."""
    return max((index for index, each in enumerate(regions.values()) if each.any()), default=None)


def _of_rules(task: Task, rules: RuleList, episodes: Episodes, map_: Map) -> dict[str, Any]:
    seeds, normal = episodes.seeds, normal_form(task, rules, episodes.seeds)
    cuts = list(without_each_term(rules))
    lost = scores_lost(task, rules, [smaller for _, _, smaller in cuts], seeds, map_)
    changed = np.zeros(len(cuts))
    for trace in (task.trace(rules, seed) for seed in (seeds if cuts else ())):
        changed += [np.not_equal(task.act(cut, trace), trace.actions).sum() for _, _, cut in cuts]
    changed /= sum(episodes.measures["steps"])
    return {
        "entries": shares(episodes, "entries"),
        "literals": [literal._asdict() for literal in literals(rules, episodes)],
        "terms": [
            {"entry": entry, "term": term, "changed_share": share, "score_lost": loss}
            for (term, entry, _), share, loss in zip(cuts, changed.tolist(), lost, strict=True)
        ],
        "normal_form": str(normal.program),
    }


def _of_pixels(policy: Policy, trace: Trace, frame: int | None) -> dict[str, Any]:
    regions = readable(policy, trace.states[0])
    found: dict[str, Any] = {"readable": {name: _extent(each) for name, each in regions.items()}}
    frame = newest_read(regions) if frame is None else frame % len(regions)
    if frame is None:
        return found | {"saliency": None}
    middles = (np.arange(SALIENCY_STATES) + 0.5) / SALIENCY_STATES
    steps = sorted(set((middles * len(trace.states)).astype(int).tolist()))
    methods = faithfulness(policy, [trace.states[step] for step in steps], frame)
    where = {"frame": frame, "input": list(regions)[frame], "seed": trace.seed, "steps": steps}
    return found | {"saliency": where | {"methods": methods}}


def _extent(region: np.ndarray) -> dict[str, Any]:
    """The share of a frame, and its first and last row and column, counted from 1."""
    rows, columns = (np.flatnonzero(region.any(axis)) + 1 for axis in (1, 0))
    if not len(rows):
        return {"share": 0.0, "rows": None, "columns": None}
    ends = {"rows": rows[[0, -1]].tolist(), "columns": columns[[0, -1]].tolist()}
    return {"share": float(region.mean()), **ends}
