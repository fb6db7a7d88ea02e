"""Starting and resuming searches."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

from deap import base

from deap_xai.core.files import read_toml
from deap_xai.core.task import Task
from deap_xai.rules.model import Best
from deap_xai.search.folder import RunFolder
from deap_xai.search.loop import Statistics
from deap_xai.search.presets import build_toolbox, configure
from deap_xai.search.result import Result
from deap_xai.search.rules import RuleSettings
from deap_xai.search.run import Observer, run
from deap_xai.search.settings import Settings
from deap_xai.study.plan import starting_text
from deap_xai.tasks.policy import Policy, PolicyLike, load_policy

log = logging.getLogger("deap_xai")


def evolve(
    task: str | None = None,
    *,
    out: str | PathLike[str] | None = None,
    config: str | PathLike[str] | None = None,
    start: PolicyLike | None = None,
    toolbox: base.Toolbox | None = None,
    stats: Statistics | None = None,
    observer: Observer | None = None,
    **settings: Any,
) -> Result:
    """Evolve a policy, and score it on held-out episodes. Ctrl-C ends the search early.

    Args:
        task: "2048", an Atari game or a Gymnasium id; optional if `config` or `start` has one.
        out: A new folder for the run's files and checkpoints. Without it nothing is saved.
        config: A TOML file of settings.
        start: A policy to start from: an object, a file, a run folder or "zoo:NAME".
        toolbox: What it registers replaces the same parts of the ready-made toolbox.
        stats: DEAP statistics to add to the logbook.
        observer: Called with each `Generation`; returning True ends the search.
        **settings: Any settings, which override `config` and the preset.
    """
    if task is not None:
        settings["task"] = task
    if start is not None:
        settings["start"] = str(load_policy(start))
    played, complete = configure({} if config is None else _read_config(config), settings)
    _warn_of_problems(played)
    _warn_of_misfit(complete)
    if out is None:
        return run(played, complete, toolbox=toolbox, stats=stats, observer=observer)
    build_toolbox(played, complete)  # A mistake in the settings leaves no folder behind.
    folder = RunFolder(Path(out).expanduser())
    with folder.created():
        return _reported(
            run(played, complete, toolbox=toolbox, stats=stats, observer=observer, folder=folder)
        )


def resume(
    run_folder: str | PathLike[str],
    *,
    minutes: float | None = None,
    toolbox: base.Toolbox | None = None,
    stats: Statistics | None = None,
    observer: Observer | None = None,
    **settings: Any,
) -> Result:
    """Go on with a run, to its own limit or to a new one.

    `generations` is the total, and `minutes` counts from now. Only limits, `target`, `workers`,
    `cache_mb`, `checkpoint_seconds`, `report` and the numbers of final episodes may change. The
    other arguments are as for `evolve`.
    """
    folder = RunFolder(Path(run_folder).expanduser())
    with folder.reopened():
        if minutes is not None:
            used = (folder.read_checkpoint() or {"seconds": 0})["seconds"] / 60
            is_valid = isinstance(minutes, int | float) and minutes > 0
            settings["minutes"] = minutes + used if is_valid else minutes
        task, complete = configure(folder.read_config(), settings)
        return _reported(
            run(task, complete, toolbox=toolbox, stats=stats, observer=observer, folder=folder)
        )


def make_toolbox(task: str, **settings: Any) -> base.Toolbox:
    """A ready-made DEAP toolbox, with the settings of `evolve`.

    It has `individual`, `population`, `evaluate`, `select`, `mutate` and, if the genome has a
    crossover, `mate`. Its evaluator plays fixed seeds, as DEAP's stock algorithms need.
    """
    return build_toolbox(*configure({"task": task}, settings))


def _read_config(file: str | PathLike[str]) -> dict[str, Any]:
    path = Path(file).expanduser()
    values = read_toml(path)
    if "start" in values:
        values["start"] = starting_text(values["start"], path.parent)
    return values


def _reported(result: Result) -> Result:
    """Add report.html to a run whose results are saved. Nothing that goes wrong here stops it."""
    if result.settings.report and result.folder:
        try:
            log.info("Drawing the report; Ctrl-C skips it")
            from deap_xai.api.reports import write_run_report

            write_run_report(result, result.folder)
        except (Exception, KeyboardInterrupt) as error:
            retry = f"deap-xai explain {result.folder} -o report.html"
            log.warning("No report (%.200r), but the results are saved; retry: %s", error, retry)
    return result


def _warn_of_misfit(settings: Settings) -> None:
    """Say where a starting rule list overrules the language that the settings describe."""
    if not (settings.start and isinstance(settings, RuleSettings)):
        return
    start: Any = Policy.parse(settings.start).program
    if start.size > settings.max_size:
        log.warning(
            "The starting policy has size %d, so it cannot be tuned until it shrinks to "
            "max_size = %d; raise max_size to keep it whole",
            start.size,
            settings.max_size,
        )
    own = isinstance(start.default, Best), start.lookahead
    if own != (settings.best, settings.lookahead):
        log.warning("The starting policy overrules best and lookahead; to change them, edit it")
    if others := sorted({atom.name for atom in start.atoms()} - {*settings.properties}):
        log.warning("The starting policy uses %s, which properties leaves out", ", ".join(others))


def _warn_of_problems(task: Task) -> None:
    """Check a Gymnasium task that has a user's code in it."""
    if not getattr(task, "module", "gymnasium.").startswith("gymnasium.") or getattr(
        task, "functions", None
    ):
        from deap_xai.tasks.gym.checker import problems

        for problem in problems(task):
            log.warning("%s: %s", task.name, problem)
