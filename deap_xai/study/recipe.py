"""All that a run needs but its seed, in a form that travels to any worker."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

import cloudpickle
from deap import base

from deap_xai.core.errors import UserError, raised_by_user
from deap_xai.core.task import Task
from deap_xai.search.folder import Checkpoints
from deap_xai.search.run import run
from deap_xai.search.settings import Settings
from deap_xai.study.fingerprint import fingerprint
from deap_xai.study.identity import Identity, identity

Record = dict[str, Any]
"""A finished run: the content of `result.json`, with its `seed`, `policy` and `logbook`."""
Registered = dict[tuple[str, str], dict[str, Any]]
"""Entries of registries, by the module and name of each registry."""

log = logging.getLogger("deap_xai")
_VERSION = version("deap-xai")
_REGISTRIES = (
    ("deap_xai.search.variation", "USER_MUTATORS"),
    ("deap_xai.core.measures", "MEASURES"),
    ("deap_xai.tasks.game2048.properties", "STATE_PROPERTIES"),
    ("deap_xai.tasks.gym.spec", "PROPERTIES"),
    ("deap_xai.mage.library", "_REGISTRY"),
    ("gymnasium.envs.registration", "registry"),
)


@dataclass(frozen=True)
class Recipe:
    task: Task
    settings: Settings
    toolbox: base.Toolbox | None
    registered: Registered
    """What the settings refer to by name. A worker has not imported the user's code."""
    identity: Identity
    key: str
    """The name of the folder of its runs."""

    @classmethod
    def of(cls, task: Task, settings: Settings, toolbox: Any) -> Self:
        if not isinstance(toolbox, base.Toolbox | None):
            raise UserError("toolbox is a DEAP toolbox, or a function from a task's name to one")
        chosen = [name for name, chance in settings.mutators.items() if chance]
        words = re.findall(
            r"\w+", settings.model_dump_json(exclude={"mutators"}).replace("\\n", " ")
        )
        names = {task.name, *chosen, *words}
        registered = {}
        for module, registry in _REGISTRIES:
            entries = getattr(sys.modules.get(module), registry, {})
            if used := {name: entries[name] for name in entries if name in names and entries[name]}:
                registered[module, registry] = used
        if spec := getattr(task, "spec", None):  # The task's own holds the class, not its path.
            registered[_REGISTRIES[-1]] = {task.name: spec}
        try:
            cloudpickle.dumps((task, settings, toolbox, registered))
        except Exception as error:
            cause = error.__cause__ or error
            raise UserError(f"a run must be able to travel to a worker, but: {cause}") from None
        known_by = identity(task, settings, toolbox, registered)
        key = re.sub(r"\W+", "-", task.name.lower()) + f"-{fingerprint(known_by)}"
        return cls(task, settings, toolbox, registered, known_by, key)


class Job(NamedTuple):
    recipe: Recipe
    seed: int
    checkpoints: Path | None = None
    version: str = _VERSION


def perform(job: Job) -> Record | Exception:
    """Do one run, here or on a worker. A failure is returned, so that it stops no other run."""
    try:
        if job.version != _VERSION:
            raise UserError(f"the worker has deap-xai {_VERSION}, and the study {job.version}")
        return _record(job)
    except UserError as error:
        return UserError(str(error))
    except (Exception, SystemExit) as error:
        return raised_by_user(error, "the run failed")  # type: ignore[arg-type]


def _record(job: Job) -> Record:
    recipe, settings = job.recipe, job.recipe.settings.model_copy(update={"seed": job.seed})
    toolbox = deepcopy(recipe.toolbox)  # No run sees what another left in an operator.
    with ExitStack() as stack:
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.ERROR)  # One run's notices would drown the study's.
        for (module, registry), entries in recipe.registered.items():
            stack.enter_context(_added(getattr(import_module(module), registry), entries))
        began = time.perf_counter()
        checkpoints = Checkpoints(job.checkpoints) if job.checkpoints else None
        result = run(recipe.task, settings, toolbox=toolbox, checkpoints=checkpoints)
    if result.stopped_by == "interrupt":
        raise KeyboardInterrupt  # A run that was cut short is no result.
    records = result.last.records
    record = result.summary() | {"seed": job.seed, "policy": str(result.policy)}
    record["logbook"] = {name: [each.get(name) for each in records] for name in records[-1]}
    if settings.archive:
        record["archive"] = list(chain(*result.last.archive))
    return record | {"total_seconds": time.perf_counter() - began}


@contextmanager
def _added(registry: dict[str, Any], entries: dict[str, Any]) -> Iterator[None]:
    before = dict(registry)
    registry.update(entries)
    try:
        yield
    finally:
        for name in entries.keys() - before.keys():
            del registry[name]
        registry.update(before)
