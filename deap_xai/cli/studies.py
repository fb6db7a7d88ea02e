"""The command that compares searches."""

import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import deap_xai
from deap_xai.cli.arguments import Imports, given
from deap_xai.cli.output import table, tell

if TYPE_CHECKING:
    from deap_xai.study.conduct import Progress
    from deap_xai.study.results import Study

_SECONDS_BETWEEN_LINES = 5


def study(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="Tasks, runs and variants.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or the one to go on with.")],
    runs: Annotated[int | None, Option(help="Replaces the file's number of runs.")] = None,
    workers: Annotated[int | None, Option(help="Runs at a time; by default one a core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Do the runs on this Dask cluster.")
    ] = None,
    imports: Imports = None,
) -> None:
    """Run variants over many seeds, and compare them. Exits with 1 if any run failed."""
    began = due = time.monotonic()

    def show(progress: "Progress") -> None:
        nonlocal due
        now, done = time.monotonic(), progress.finished + progress.failed
        if now >= due or done == progress.total:
            due = now + _SECONDS_BETWEEN_LINES
            left = timedelta(seconds=round((now - began) * (progress.total - done) / done))
            failed = f", {progress.failed} failed" if progress.failed else ""
            tell(f"{done} of {progress.total} runs{failed}; about {left} left")

    try:
        found = deap_xai.run_study(
            file, out=out, workers=workers, scheduler=scheduler, observer=show, **given(runs=runs)
        )
    except KeyboardInterrupt:
        tell("Interrupted. The runs are saved; the same command goes on.")
        raise
    _print(found)
    raise Exit(1 if found.failures else 0)


def _print(found: "Study") -> None:
    from deap_xai.study.tables import notes, tables

    for title, headings, rows, labels in tables(found):
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        widths[:labels] = [0] * labels  # Figures go to the right.
        head, *body = (list(map(str.rjust, row, widths)) for row in (headings, *rows))
        print(title, table(head, body), "", sep="\n")
    print(*notes(found), sep="\n")
    print(f"{len(found.runs)} runs, {len(found.failures)} failed: {found.folder / 'report.html'}")
