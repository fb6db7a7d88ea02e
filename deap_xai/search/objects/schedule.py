"""Which kind of round comes next: the one that has done best, with a share left for the other."""

from collections.abc import Sequence
from typing import NamedTuple

CLIMB, COURSE = "climb", "course"
_LEAST_SHARE, _RIVALS_SHARE = 1 / 16, 1 / 3
_CLOSE = 0.25
"""A score within this share of the best one's size is a rival's."""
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
    leading = past[best].kind
    if teaches and _wants_course(past, scores, leading):
        return Round(COURSE)
    climbs = [each for each in past if each.kind == CLIMB]
    has_rivals = len(climbs) > 1 and climbs[-1].parent is None
    if leading == CLIMB and has_rivals and all(each.parent != best for each in past):
        return Round(CLIMB, min(past[best].level + 1, _HIGHEST_LEVEL), best)
    return Round(CLIMB)


def _wants_course(past: Sequence[Round], scores: Sequence[float], leading: str) -> bool:
    courses = [score for each, score in zip(past, scores, strict=True) if each.kind == COURSE]
    if not courses:
        return True
    share = sum(each.effort for each in past if each.kind == COURSE) / sum(e.effort for e in past)
    if leading == COURSE:
        return 1 - share >= _LEAST_SHARE
    is_rival = max(courses) >= max(scores) - _CLOSE * abs(max(scores))
    improves = courses[-1] > max(courses[:-1]) if courses[:-1] else is_rival
    is_owed = share < (_RIVALS_SHARE if is_rival else _LEAST_SHARE)
    return is_owed or (improves and past[-1].kind == COURSE)
