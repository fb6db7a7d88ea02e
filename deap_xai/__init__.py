"""Evolve control policies that a person can read, and explain them.

Each public name is imported on first use, so that importing the package stays quick.
"""

from importlib import import_module
from typing import Any

import gymnasium

_PUBLIC = {
    "api.runs": ("evolve", "resume", "make_toolbox"),
    "api.policies": ("evaluate", "export"),
    "api.reports": ("write_report", "write_comparison", "save_gif"),
    "api.studies": ("run_study",),
    "api.explaining": ("explain_policy", "compare", "simplify", "analyse_population"),
    "core.errors": ("UserError",),
    "core.fitness": ("Fitness",),
    "core.measures": ("measure",),
    "explain.hooks": ("Metric",),
    "mage.library": ("graph_function",),
    "search.evaluator": ("Evaluator", "Ranking"),
    "search.pool": ("Pool",),
    "search.selection": ("select_lexicase",),
    "search.variation": ("Mix", "mutator"),
    "tasks.game2048.properties": ("board_property", "line_property"),
    "tasks.gym.checker": ("check_task",),
    "tasks.gym.spec": ("observation_property",),
    "tasks.policy": ("Policy", "load_policy"),
    "tasks.registry": ("make_task",),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)

gymnasium.register("deap_xai/2048-v0", "deap_xai.tasks.game2048.env:Env2048")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'deap_xai' has no attribute {name!r}")
    return getattr(import_module(f"deap_xai.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
