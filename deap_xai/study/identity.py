"""What decides a run's result, in a form that later versions can still recognise."""

from inspect import isfunction
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from deap_xai.core.task import Task
from deap_xai.search.settings import Settings
from deap_xai.study.fingerprint import fingerprint

Identity = dict[str, Any]
"""The `settings`, the task's `options`, and a digest of the user's `code`, all as JSON."""

_NO_EFFECT = {"seed", "workers", "cache_mb", "checkpoint_seconds", "report"}
_OF_A_SPEC = ("entry_point", "kwargs", "max_episode_steps", "additional_wrappers")


def identity(task: Task, settings: Settings, toolbox: Any, named: dict[Any, Any]) -> Identity:
    """`named` has the entries of each registry that the settings refer to."""
    values = settings.model_dump(mode="json", exclude={"options", *_NO_EFFECT})
    for name in ("mutators", "crossovers"):
        values[name] = {operator: chance for operator, chance in values[name].items() if chance}
    code = {
        (registry, name): _essence(entry)
        for (_, registry), entries in named.items()
        for name, entry in entries.items()
        if not _is_ours(name, entry)
    }
    return {
        "settings": values,
        "options": task.options.model_dump(mode="json"),
        "code": fingerprint((toolbox, code)) if toolbox or code else None,
    }


def brought_up_to_date(stored: Identity, task: Task, settings: Settings) -> Identity:
    """A setting or option that is newer than `stored` had its default, so far as those runs go."""
    return stored | {
        "settings": _defaults(settings, "options", *_NO_EFFECT) | stored["settings"],
        "options": _defaults(task.options) | stored["options"],
    }


def _defaults(model: BaseModel, *ignored: str) -> dict[str, Any]:
    stated = model.model_dump().keys() - ignored
    return {
        name: to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in type(model).model_fields.items()
        if name in stated and not field.is_required()
    }


def _is_ours(name: str, entry: Any) -> bool:
    """Which of our own functions are registered depends on the version, and on what is imported."""
    plain = getattr(entry, "plain", getattr(entry, "function", entry))
    is_named = isfunction(plain) and plain.__name__ == name
    return is_named and str(plain.__module__).startswith("deap_xai.")


def _essence(entry: Any) -> Any:
    """An environment's spec has further fields, which vary with Gymnasium's version."""
    return [getattr(entry, name) for name in _OF_A_SPEC] if hasattr(entry, "entry_point") else entry
