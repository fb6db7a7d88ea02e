"""Shows a search on standard error: live on a terminal, and as plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from deap_xai.cli.output import number, tell

if TYPE_CHECKING:
    from deap_xai.search.loop import Generation

_SECONDS_BETWEEN_LINES = 5
_POLICY_LINES = 16


@contextmanager
def watching() -> Iterator[Callable[["Generation"], None]]:
    """An observer that shows each generation."""
    if not sys.stderr.isatty():
        due = 0.0

        def log(state: "Generation") -> None:
            nonlocal due
            if time.monotonic() >= due or state.progress >= 1:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                tell(_status(state))

        yield log
        return
    from rich.console import Console, Group, RenderableType
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    latest: list[Generation] = []

    def view() -> RenderableType:
        if not latest:
            return Text("Starting (the first start after an install also compiles)")
        leader = "\n".join(str(latest[0].leader).splitlines()[:_POLICY_LINES])
        bar = ProgressBar(1, latest[0].progress, width=60)
        return Group(Text(_status(latest[0])), bar, Text(f"\n\n{leader}", "dim"))

    def show(state: "Generation") -> None:
        latest[:] = [state]

    with Live(console=Console(stderr=True), get_renderable=view, transient=True):
        yield show


def _status(state: "Generation") -> str:
    record = state.records[-1]
    return (
        f"generation {state.number}  {state.progress:.0%}  {state.seconds:.0f} s  training: "
        f"best {number(record['best'])} (size {record['best_size']}), mean {number(record['mean'])}"
    )
