"""Gathers the steps that a page replays, within a budget of bytes."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError
from deap_xai.core.playing import Map
from deap_xai.report.moments import by_nearness
from deap_xai.report.page import number
from deap_xai.report.panel import Panel
from deap_xai.report.rule_panel import RulePanel
from deap_xai.report.scene_panels import scene_panel
from deap_xai.tasks.policy import Policy

STEPS = 300
"""How many steps a page holds by default, over all its episodes."""
MOST_STEPS = 1500
MOMENTS = 10
_BYTES = {"2048": 1_200_000}
_BYTES_WITH_PICTURES = 11_000_000
_BYTES_A_SLOT = 6


class Reel(NamedTuple):
    """An episode to replay: at `most` so many of `steps`, around `moments`."""

    title: str
    trace: Trace
    steps: range
    most: int
    moments: dict[int, str]
    """Why each matters. They are the steps that get saliency maps."""


def within(trace: Trace, steps: range | None) -> range:
    """Those of `steps` that the episode has; all its steps by default."""
    length = len(trace.actions)
    if steps is not None and steps.start >= length:
        raise UserError(
            f"the episode of seed {trace.seed} has steps 0 to {length - 1}, not {steps.start}"
        )
    return range(length) if steps is None else range(steps.start, min(steps.stop, length))


def replay(
    policies: Sequence[Policy], frames: Sequence[int | None], reels: Sequence[Reel], map_: Map
) -> dict[str, Any]:
    """What replay.html needs to show `policies` in the episodes that the first one played.

    `frames` has, for each policy, the frame that its saliency maps perturb, if it gets any.
    """
    task, state = policies[0].task, reels[0].trace.states[0]
    minds = [_mind(policy, state, frame) for policy, frame in zip(policies, frames, strict=True)]
    panels = [scene_panel(task), *minds]
    budget = _BYTES.get(task.name, _BYTES_WITH_PICTURES) / len(reels)
    texts: dict[str, int] = {}
    shown: list[dict[str, Any]] = []
    names: list[str] = []
    for episode, reel in enumerate(reels):
        steps = by_nearness(reel.steps, list(reel.moments))
        steps = list(dict.fromkeys([*reel.moments, *steps]))[: reel.most]
        for panel in panels:
            panel.load(reel.trace, steps)
        mapping: list[Any] = [mind for mind in minds if getattr(mind, "perturbed", None)]
        for mind in mapping:
            mind.perturb(list(reel.moments), map_)
        totals, spent = list(accumulate(reel.trace.rewards)), 0
        rows: dict[int, list[int]] = {}
        for step in steps:
            slots = _slots(panels, reel.trace, step, totals)
            names = names or list(slots)
            spent += _BYTES_A_SLOT * len(slots) + sum(map(len, set(slots.values()) - texts.keys()))
            if rows and spent > budget:
                break
            rows[step] = [texts.setdefault(slots[name], len(texts)) for name in names]
        shown += [
            {
                "episode": episode,
                "step": step,
                "action": reel.trace.actions[step],
                "moment": reel.moments.get(step),
                "mapped": bool(mapping) and step in reel.moments,
                "row": rows[step],
            }
            for step in sorted(rows)
        ]
    data = {"names": names, "texts": list(texts), "rows": [each.pop("row") for each in shown]}
    # The page opens at a moment in mid-play.
    marked = [i for i, each in enumerate(shown) if each["moment"] and not each["episode"]] or [0]
    return {
        "panels": panels,
        "reels": reels,
        "shown": shown,
        "actions": task.actions,
        "data": data | {"steps": shown, "opening": marked[(len(marked) - 1) // 2]},
    }


def _mind(policy: Any, state: Any, frame: int | None) -> Panel:
    if policy.kind == "rules":
        return RulePanel(policy.task, policy.program)
    from deap_xai.report.graph_panel import GraphPanel  # Loads networkx and SciPy's solvers.

    return GraphPanel(policy, state, frame)


def _slots(panels: Sequence[Panel], trace: Trace, step: int, totals: Any) -> dict[str, str]:
    slots = {"seed": str(trace.seed), "step": str(step), "last": str(len(trace.actions) - 1)}
    slots |= {"reward": number(trace.rewards[step]), "return": number(totals[step])}
    for index, panel in enumerate(panels):
        slots |= {f"{index}.{name}": text for name, text in panel.slots(step).items()}
    return slots
