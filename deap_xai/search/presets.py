"""Completes a user's settings from a preset, and builds the toolbox that they describe."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from deap import base

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.measures import Ranking, Summary
from deap_xai.core.task import Task
from deap_xai.search.loop import Search
from deap_xai.search.settings import Settings, merged
from deap_xai.tasks.policy import Policy
from deap_xai.tasks.registry import make_task

_GENOMES = {"rules": "deap_xai.search.rules", "mage": "deap_xai.search.graphs"}
_PRESETS = ("default", "paper")


def configure(*layers: Mapping[str, Any]) -> tuple[Task, Settings]:
    """The task and the complete settings that `layers` ask for; later layers win.

    A key may be dotted ("options.stop_at"). A layer that sets a limit (generations, minutes,
    episodes or decisions) lifts the limits of the layers below it.
    """
    given = merged(*layers)
    start = Policy.parse(given["start"], "start") if isinstance(given.get("start"), str) else None
    if start:
        given.setdefault("task", start.task.name)
    if "task" not in given:
        raise UserError("name a task, such as 2048")
    if not isinstance(given.get("options", {}), Mapping):
        raise UserError("options is a table, as in options.stop_at = 2048")
    task = make_task(given["task"], **given.get("options", {}))
    inherited: dict[str, Any] = {}
    if start:
        if start.task.name != task.name:
            raise UserError(f"the starting policy plays {start.task.name}, not {task.name}")
        if given.setdefault("policy", start.kind) != start.kind:
            raise UserError(
                f"the starting policy is of the kind {start.kind}, not {given['policy']}"
            )
        inherited["options"] = start.task.options.model_dump()
        task = task.with_options(**merged(inherited, given)["options"])  # They may rename inputs.
    kind, preset = given.get("policy", task.kinds[0]), given.get("preset", "default")
    if kind not in task.kinds:
        raise UserError(f"{task.name} takes policy = {' or '.join(task.kinds)}, not {kind!r}")
    if preset not in _PRESETS:
        raise UserError(unknown("preset", str(preset), _PRESETS))
    genome = _genome(kind)
    common = {"policy": kind, "held_out_episodes": task.held_out_episodes}
    values = merged(common, genome.preset(task, preset, given), inherited, given)
    for key in values.keys() - genome.SETTINGS.model_fields.keys():
        if key in type(task.options).model_fields:
            raise UserError(f"{key} is an option of the task; set options.{key}")
    task = task.with_options(**values.get("options", {}))
    values |= {"task": task.name, "options": task.options.model_dump()}
    settings = genome.SETTINGS.checked(values, "setting")
    for measure in Ranking(*settings.ranking, *settings.metrics).measures:
        if isinstance(measure, Summary):
            measure.require_in(task.measures)
    for stage in settings.stages:
        task.with_options(**stage.options)
    return task, settings


def build_toolbox(task: Task, settings: Settings) -> base.Toolbox:
    """The ready-made toolbox for complete settings."""
    return _genome(settings.policy).toolbox(task, settings)


def search_class(settings: Settings) -> type[Search]:
    """What runs the generations of complete settings."""
    if getattr(settings, "objects", False):
        return import_module("deap_xai.search.objects.rounds").Rounds
    return Search


def _genome(kind: str) -> ModuleType:
    """The module with a genome's `SETTINGS`, `preset(task, name, given)` and `toolbox`."""
    return import_module(_GENOMES[kind])
