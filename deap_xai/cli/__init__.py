"""The command line. Commands import the API when they run, so that `--help` is quick."""

import logging
import sys
import traceback

import typer

from deap_xai.cli import catalogue, explaining, policies, runs, studies
from deap_xai.cli.output import tell
from deap_xai.core.errors import UserError, raised_by_user, users_frames

app = typer.Typer(
    help="Evolve control policies that a person can read, and explain them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    result_callback=lambda _: sys.stdout.flush(),  # While Typer still handles a closed pipe.
)
for command in (
    runs.evolve,
    runs.resume,
    policies.evaluate,
    policies.show,
    policies.export,
    explaining.explain,
    explaining.compare,
    explaining.simplify,
    explaining.population,
    studies.study,
    catalogue.check,
    catalogue.tasks,
    catalogue.zoo,
):
    app.command()(command)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())  # Looks up stderr each time, as the live display replaces it.


def main() -> None:
    log = logging.getLogger("deap_xai")
    log.handlers = [_Notices()]
    log.setLevel(logging.INFO)
    try:
        app(prog_name="deap-xai")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if not isinstance(error, UserError) and users_frames(frames):
            error = raised_by_user(error, "your code failed")
        if not isinstance(error, UserError | OSError):
            raise
        tell(f"error: {error}")
        sys.exit(2)
