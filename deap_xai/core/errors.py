"""Mistakes that a user can mend. The command line prints them without a traceback."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message names the cause and, where it can, the repair."""


def raised_by_user(error: Exception, context: str) -> UserError:
    """An exception from a user's own code as one line that says where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename.startswith("<") else f" at {frame.filename}:{frame.lineno}"
    return UserError(f"{context}: {type(error).__name__}{place}: {error}")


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
