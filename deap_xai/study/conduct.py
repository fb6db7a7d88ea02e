"""Does the runs that a study's folder lacks, saving each as it finishes."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from deap_xai.search.pool import Pool
from deap_xai.study.cluster import Cluster
from deap_xai.study.folder import StudyFolder
from deap_xai.study.plan import Arm, Plan
from deap_xai.study.recipe import Job, Record, perform
from deap_xai.study.results import Outcome, Study

log = logging.getLogger("deap_xai")


class Progress(NamedTuple):
    """Counts of runs. The runs that the folder already had are in none of them."""

    finished: int
    failed: int
    total: int


def conduct(
    plan: Plan,
    arms: Sequence[Arm],
    folder: StudyFolder,
    executor: Pool | Cluster,
    observer: Callable[[Progress], Any] | None = None,
) -> Study:
    """Variants that come to the same recipe share their runs. The folder is locked and begun."""
    by_key = {arm.recipe.key: arm for arm in reversed(arms)}
    # Seed by seed, so that the arms of an unfinished study have about as many runs each.
    wanted = dict.fromkeys((arm.recipe.key, seed) for seed in plan.seeds for arm in arms)
    records: dict[tuple[str, int], Record] = {}
    for key, seed in wanted:
        if record := folder.read(by_key[key].recipe, seed):
            records[key, seed] = _light(record)
    missing = [run for run in wanted if run not in records]
    log.info("Runs to do: %d; already in %s: %d", len(missing), folder.path, len(records))
    errors = {}
    jobs = [Job(by_key[key].recipe, seed) for key, seed in missing]
    if isinstance(executor, Pool):  # A cluster shares no disk.
        jobs = [job._replace(checkpoints=folder.unfinished(job.recipe, job.seed)) for job in jobs]
    for count, (index, result) in enumerate(executor.completed(perform, jobs) if jobs else (), 1):
        key, seed = missing[index]
        arm = by_key[key]
        if isinstance(result, Exception):
            errors[key, seed] = str(result)
            log.warning("Variant %r on %s, seed %d: %s", arm.variant, arm.task, seed, result)
        else:
            folder.save(arm.recipe, result)
            records[key, seed] = _light(result)
        if observer:
            observer(Progress(count - len(errors), len(errors), len(jobs)))
    outcomes, failures = [], []
    for arm in arms:
        runs = [(arm.recipe.key, seed) for seed in plan.seeds]
        outcomes.append(Outcome(arm, [records[run] for run in runs if run in records]))
        failures += [
            outcomes[-1].names | {"seed": run[1], "error": errors[run]}
            for run in runs
            if run in errors
        ]
    return Study(plan, folder.path, outcomes, failures, len(jobs) - len(errors))


def _light(record: Record) -> Record:
    """An archive stays on disk, as a study's would not fit in memory."""
    return {name: value for name, value in record.items() if name != "archive"}
