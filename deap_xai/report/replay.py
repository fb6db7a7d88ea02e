"""Gathers the steps that a page replays, within a budget of bytes."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

from markupsafe import Markup

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError
from deap_xai.report.moments import by_nearness
from deap_xai.report.page import number, render
from deap_xai.report.panel import Panel, Slots
from deap_xai.report.rule_panel import RulePanel
from deap_xai.report.scene_panels import scene_panel
from deap_xai.tasks.policy import Policy

STEPS = 300
"""How many steps a page holds by default, over all its episodes."""
MOST_STEPS = 1500
MOMENTS = 10
_BYTES, _BYTES_2048 = 12_000_000, 1_200_000
_BYTES_A_SLOT = 6


class Reel(NamedTuple):
    """An episode to replay: at `most` so many of `steps`, around `moments`."""

    title: str
    trace: Trace
    steps: range
    most: int
    moments: dict[int, str]
    """Why each matters. They are the steps that get saliency maps."""


class _Shown(NamedTuple):
    episode: int
    step: int
    action: int
    moment: str | None
    mapped: bool


def within(trace: Trace, steps: range | None) -> range:
    """Those of `steps` that the episode has; all its steps by default."""
    length = len(trace.actions)
    if steps is not None and steps.start >= length:
        raise UserError(
            f"the episode of seed {trace.seed} has steps 0 to {length - 1}, not {steps.start}"
        )
    return range(length) if steps is None else range(steps.start, min(steps.stop, length))


def replay(
    policies: Sequence[Policy], frames: Sequence[int | None], reels: Sequence[Reel]
) -> Markup:
    """A player that shows `policies` in episodes of the first.

    `frames` has, for each policy, the frame that its saliency maps perturb, if it gets any.
    """
    task, state = policies[0].task, reels[0].trace.states[0]
    minds = [_mind(policy, state, frame) for policy, frame in zip(policies, frames, strict=True)]
    panels = [scene_panel(task), *minds]
    budget = (_BYTES_2048 if task.name == "2048" else _BYTES) // len(reels)
    has_maps = any(frame is not None for frame in frames)
    shown, filled = [], []
    for episode, reel in enumerate(reels):
        for step, slots in sorted(_filled(panels, reel, budget)):
            filled.append(slots)
            moment, action = reel.moments.get(step), reel.trace.actions[step]
            shown.append(_Shown(episode, step, action, moment, has_maps and bool(moment)))
    texts: dict[str, int] = {}
    rows = [[texts.setdefault(row[name], len(texts)) for name in filled[0]] for row in filled]
    data = {
        "names": list(filled[0]),
        "texts": list(texts),
        "rows": rows,
        "mapped": [index for index, each in enumerate(shown) if each.mapped],
        "opening": _opening(reels[0], shown, filled),
    }
    context = {"panels": panels, "reels": reels, "shown": shown, "actions": task.actions}
    return Markup(render("replay.html", data=data, **context))


def _opening(reel: Reel, shown: Sequence[_Shown], filled: Sequence[Slots]) -> int:
    """Where a page opens: at a moment whose maps both show something, else the most telling."""
    lively = (index for index, slots in enumerate(filled) if index and slots.get("1.maps") == "")
    telling = list(reel.moments)[:3][-1]  # The two ends come first.
    places = (index for index, each in enumerate(shown) if each[:2] == (0, telling))
    return next(chain(lively, places), 0)


def _mind(policy: Any, state: Any, frame: int | None) -> Panel:
    if policy.kind == "rules":
        return RulePanel(policy.task, policy.program)
    from deap_xai.report.graph_panel import GraphPanel  # Loads networkx and SciPy's solvers.

    return GraphPanel(policy, state, frame)


def _filled(panels: Sequence[Panel], reel: Reel, budget: int) -> Iterator[tuple[int, Slots]]:
    """Steps and their slots, the most wanted first, until the budget is spent."""
    trace, centres = reel.trace, list(reel.moments)
    steps = list(dict.fromkeys(centres + by_nearness(reel.steps, centres)))[: reel.most]
    for panel in panels:
        panel.load(trace, steps)
    totals, known = list(accumulate(trace.rewards)), set[str]()
    for step in steps:
        slots = {"seed": str(trace.seed), "step": str(step)}
        slots |= {"reward": number(trace.rewards[step]), "return": number(totals[step])}
        for index, panel in enumerate(panels):
            own = panel.slots(step, step in centres)
            slots |= {f"{index}.{name}": text for name, text in own.items()}
        fresh = set(slots.values()) - known
        budget -= _BYTES_A_SLOT * len(slots) + sum(len(json.dumps(text)) for text in fresh)
        if known and budget < 0:
            return
        known |= fresh
        yield step, slots
