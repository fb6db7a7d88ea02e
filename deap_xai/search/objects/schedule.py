"""Which kind of round comes next: the one that has done best, with a share left for the other."""

from collections.abc import Sequence
from typing import NamedTuple

CLIMB, COURSE = "climb", "course"
_LEAST_SHARE = 1 / 16
_HIGHEST_LEVEL = 2


class Round(NamedTuple):
    """A climb breeds graphs until they stop improving. A course teaches the pupils."""

    kind: str
    level: int = 0
    """Each level doubles a climb's episodes in number and length."""
    parent: int | None = None
    """The round whose winner a climb starts from; None for a fresh start."""
    effort: int = 0
    """Its decisions so far. A lesson's count eight times, as they cost about that much more."""


def next_round(past: Sequence[Round], scores: Sequence[float], teaches: bool) -> Round:
    """The round that follows `past`, whose winners made `scores` in the trial."""
    best = max(range(len(past)), key=scores.__getitem__)
    courses = [score for each, score in zip(past, scores, strict=True) if each.kind == COURSE]
    is_learning = past[-1].kind == COURSE and all(courses[-1] > each for each in courses[:-1])
    leading = past[best].kind
    others = sum(each.effort for each in past if each.kind != leading)
    is_owed = others < _LEAST_SHARE * sum(each.effort for each in past)
    if teaches and (not courses or is_learning or (leading == COURSE) != is_owed):
        return Round(COURSE)
    climbs = [each for each in past if each.kind == CLIMB]
    has_rivals = len(climbs) > 1 and climbs[-1].parent is None
    if leading == CLIMB and has_rivals and all(each.parent != best for each in past):
        return Round(CLIMB, min(past[best].level + 1, _HIGHEST_LEVEL), best)
    return Round(CLIMB)
