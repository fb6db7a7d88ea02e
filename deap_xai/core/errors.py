"""Mistakes that a user can mend. The command line prints them without a traceback."""

import os
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

_NOT_USERS = (
    "<",
    *(f"{folder}{os.sep}" for folder in (Path(__file__).parents[1], Path(os.__file__).parent)),
)
OWN_CODE = "if it is your own, import its module first, or pass --import"
"""The repair for a name that a user's code would have registered."""


class UserError(ValueError):
    """Bad input. The message names the cause and, where it can, the repair."""


def users_frames(frames: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Those of `frames` that are not ours, Python's or an installed library's."""
    return [
        frame
        for frame in frames
        if not frame.filename.startswith(_NOT_USERS) and f"-packages{os.sep}" not in frame.filename
    ]


def place(frames: list[traceback.FrameSummary]) -> str:
    """The words " at FILE:LINE" for the innermost of `frames`, the user's own if there is one."""
    frame = (users_frames(frames) or frames)[-1]
    return "" if frame.filename.startswith("<") else f" at {frame.filename}:{frame.lineno}"


def raised_by_user(error: Exception, context: str) -> UserError:
    """An exception from a user's own code as one line that says where it was raised."""
    where = place(traceback.extract_tb(error.__traceback__))
    return UserError(f"{context}: {type(error).__name__}{where}: {error}")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and suggest the nearest one that is."""
    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name[:100].lower(), spellings, n=1, cutoff=0.5)
    message = f"unknown {kind} {name[:100]!r}"
    if nearest:
        return f"{message}; did you mean {spellings[nearest[0]]!r}?"
    if 0 < len(spellings) <= 30:
        return f"{message}; choose from {', '.join(spellings.values())}"
    return message
