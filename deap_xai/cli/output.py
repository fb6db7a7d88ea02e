"""Results as text for standard output, and notices for standard error."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def number(value: Any) -> str:
    """A figure with about four digits and no exponent; anything else as it is."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "-" if value is None else str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 4):.4g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns: text to the left, numbers to the right."""
    rows = list(rows)
    cells = [list(headings), *([number(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    to_left = [any(isinstance(row[index], str) for row in rows) for index in range(len(headings))]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if left else cell.rjust(width)
            for cell, width, left in zip(row, widths, to_left, strict=True)
        ).rstrip()
        for row in cells
    )


def interval(bounds: Sequence[float] | None) -> str:
    return f"{number(bounds[0])} to {number(bounds[1])}" if bounds else "-"


def notes(result: Mapping[str, Any]) -> str:
    """What belongs beside a score: the size, the lookahead and the task's caveat."""
    lookahead = f", lookahead {result['lookahead']}" if result["lookahead"] else ""
    return "\n".join(filter(None, [f"Size {result['size']}{lookahead}.", result["caveat"]]))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def tell(notice: str) -> None:
    """Print to standard error. A search goes on when its reader has left, as `head` does."""
    try:
        print(notice, file=sys.stderr, flush=True)
    except OSError:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stderr.fileno())
