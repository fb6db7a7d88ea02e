"""Comparison studies."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from deap_xai.core.errors import UserError
from deap_xai.core.files import read_toml
from deap_xai.report.study_files import clear_report, write_study_report
from deap_xai.search.folder import locked
from deap_xai.search.pool import Pool
from deap_xai.study.cluster import Cluster
from deap_xai.study.conduct import Progress, conduct
from deap_xai.study.folder import StudyFolder
from deap_xai.study.plan import arms_of, read_plan
from deap_xai.study.results import Study


def run_study(
    file: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str],
    workers: int | None = None,
    scheduler: Any = None,
    observer: Callable[[Progress], Any] | None = None,
    **plan: Any,
) -> Study:
    """Run every variant on every task with the same seeds, and compare them.

    Only the runs that `out` lacks are done. One that fails is listed in `Study.failures`.

    Args:
        file: A study file.
        out: The study's folder: a new one, or the one to go on with.
        workers: How many runs at a time; by default one a core. With 1 they run in this process.
        scheduler: A Dask scheduler's address, a Dask cluster or a client, to do the runs.
        observer: Called with a `Progress` after each run.
        **plan: The keys of a study file (`tasks`, `runs`, `variants`, `settings`, `budget`,
            `first_seed`, `baseline`), which replace those of `file`. A variant may have a
            `toolbox` as for `evolve`, or a function from a task's name to one.
    """
    if workers is not None and scheduler is not None:
        raise UserError("give workers or a scheduler, not both: a cluster has its own workers")
    path = None if file is None else Path(file).expanduser()
    checked = read_plan((read_toml(path) if path else {}) | plan)
    arms = arms_of(checked, path.parent if path else Path())
    folder = StudyFolder(Path(out).expanduser())
    executor = Pool(workers) if scheduler is None else Cluster(scheduler)
    with executor, locked(folder.path):
        arms = folder.begin(arms)
        clear_report(folder)
        study = conduct(checked, arms, folder, executor, observer)
        write_study_report(study, folder)
    return study
