"""The page about two policies: their difference as text, their distances, and where they part."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from markupsafe import Markup

from deap_xai.core.playing import Map
from deap_xai.explain.comparison import comparison, differing_options
from deap_xai.explain.data_flow import readable
from deap_xai.explain.explanation import newest_read
from deap_xai.explain.normal_forms import turned
from deap_xai.report.limits import MAX_STEPS, noting_cut, shortened
from deap_xai.report.page import render
from deap_xai.report.policy_page import Subject
from deap_xai.report.replay import Reel, replay
from deap_xai.tasks.policy import Policy

_LEAD_UP = 60


def comparison_page(
    subjects: Sequence[Subject],
    seeds: Sequence[int],
    *,
    normalise: bool = True,
    max_steps: int = MAX_STEPS,
    map_: Map = map,
) -> tuple[str, dict[str, Any]]:
    """The page, and the figures that were measured for it on `seeds`."""
    first, second = policies = [shortened(each.policy, max_steps) for each in subjects]
    figures = comparison(first, second, seeds, normalise=normalise, map_=map_)
    for subject, described in zip(subjects, figures["policies"], strict=True):
        described |= noting_cut(subject.policy, max_steps, described)
    figures["differing_options"] = differing_options(*(each.policy for each in subjects))
    texts = [str(each.policy) for each in subjects]
    forms = [each["normal_form"] for each in figures["policies"]]
    changed = forms != [str(each.program) for each in policies]
    page = render(
        "comparison.html",
        subjects=subjects,
        figures=figures,
        written=list(side_by_side(*texts)),
        normal=list(side_by_side(*forms)) if changed else None,
        replay=figures["first_difference"] and _parting(first, second, figures),
    )
    return page, figures


def side_by_side(first: str, second: str) -> Iterator[tuple[bool, str | None, str | None]]:
    """For each row: whether it differs, and each text's line there, if it has one."""
    left, right = first.splitlines(), second.splitlines()
    for kind, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        for pair in zip_longest(left[a:b], right[c:d]):
            yield kind != "equal", *pair


def _parting(first: Policy, second: Policy, figures: dict[str, Any]) -> Markup:
    """A replay of the first policy's game up to the step at which the second disagrees."""
    seed, step = (figures["first_difference"][key] for key in ("seed", "step"))
    second = turned(second, figures["rotation"])
    trace = first.task.trace(first.program, seed)
    steps = range(max(0, step - _LEAD_UP), step + 1)
    reel = Reel("Episode", trace, steps, len(steps), {step: "they part"})
    frames = [newest_read(readable(policy, trace.states[0])) for policy in (first, second)]
    return replay([first, second], frames, [reel])
