"""What a study asks for: tasks × variants × seeds, checked before anything runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, NonNegativeInt

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.model import Model
from deap_xai.search.presets import build_toolbox, configure
from deap_xai.search.settings import LIMITS, Settings
from deap_xai.study.recipe import Recipe
from deap_xai.tasks.policy import load_policy

BUDGETS = {"generations": "generations", "episodes": "max_episodes", "decisions": "max_decisions"}
_MOST_ARMS = 1000
_SET_BY_THE_STUDY = {
    "task": "list it in tasks",
    "seed": "set first_seed and runs",
    "workers": "use --workers",
    "runs": "set it above the first table",
}


class Plan(Model):
    """The content of a study file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    tasks: list[str] = Field(min_length=1)
    runs: int = Field(gt=0, le=10_000, description="Seeds for each task and variant.")
    variants: dict[str, dict[str, Any]] = Field(min_length=1, description="Settings, by name.")
    settings: dict[str, Any] = Field({}, description="Settings that the variants share.")
    budget: dict[str, NonNegativeInt] = Field({}, max_length=1, description="One common limit.")
    first_seed: NonNegativeInt = 0
    baseline: str | None = Field(None, description="Compare with this one, and not every pair.")

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.runs)

    @property
    def unit(self) -> str:
        """What the learning curves run over."""
        return next(iter(self.budget), "generations")


class Arm(NamedTuple):
    """One variant on one task."""

    variant: str
    recipe: Recipe

    @property
    def task(self) -> str:
        return self.recipe.task.name


def read_plan(values: Mapping[str, Any]) -> Plan:
    for key in values.keys() & Settings.model_fields.keys() - {"task"}:
        raise UserError(f"{key} is a setting; put it under [settings], [budget] or a variant")
    plan = Plan.checked(values, "study key")
    for unit in plan.budget.keys() - BUDGETS.keys():
        raise UserError(unknown("budget", unit, BUDGETS))
    if plan.baseline is not None and plan.baseline not in plan.variants:
        raise UserError(f"baseline: {unknown('variant', plan.baseline, plan.variants)}")
    for name in plan.variants:
        if not (name.strip() and name.isprintable() and len(name) <= 100):
            raise UserError(
                f"a variant's name is one line of 1 to 100 characters, not {name!r:.120}"
            )
    if len(plan.tasks) * len(plan.variants) > _MOST_ARMS:
        raise UserError(f"tasks × variants is at most {_MOST_ARMS:,}; split the study")
    return plan


def arms_of(plan: Plan, home: Path) -> list[Arm]:
    """Every variant on every task. A starting policy's path is relative to `home`."""
    arms = {}
    for task in plan.tasks:
        for name, variant in plan.variants.items():
            try:
                arm = Arm(name, _recipe(plan, task, variant, home))
            except UserError as error:
                raise UserError(f"variant {name!r} on {task}: {error}") from None
            if (arm.task, name) in arms:
                raise UserError(f"tasks names {arm.task} twice")
            arms[arm.task, name] = arm
    return list(arms.values())


def _recipe(plan: Plan, task_name: str, variant: Mapping[str, Any], home: Path) -> Recipe:
    layers = [dict(plan.settings), dict(variant)]
    toolbox = None
    for layer in layers:
        toolbox = layer.pop("toolbox", toolbox)
        for key in layer.keys() & _SET_BY_THE_STUDY.keys():
            raise UserError(f"the study sets {key} for every variant; {_SET_BY_THE_STUDY[key]}")
        for key in layer.keys() & LIMITS if plan.budget else ():
            raise UserError(f"{key} would break the common budget; remove one of the two")
        if start := layer.get("start"):
            layer["start"] = starting_text(start, home)
    budget = {BUDGETS[unit]: amount for unit, amount in plan.budget.items()}
    task, settings = configure(*layers, budget, {"task": task_name, "workers": 1})
    build_toolbox(task, settings)
    if not any(getattr(settings, limit) is not None for limit in LIMITS):
        raise UserError("its runs might never end; give it a limit, or the study a budget")
    return Recipe.of(task, settings, toolbox(task.name) if callable(toolbox) else toolbox)


def starting_text(start: Any, home: Path) -> str:
    """The setting `start`, for a policy, its text or its place relative to `home`."""
    if isinstance(start, str | Path):
        if "\n" in str(start) or str(start).lower() == "none":
            return str(start)
        start = start if str(start).lower().startswith("zoo:") else home / Path(start).expanduser()
    elif not hasattr(start, "program"):
        raise UserError(f"start is a policy file, a run folder or zoo:NAME, not {start!r:.100}")
    return str(load_policy(start))
