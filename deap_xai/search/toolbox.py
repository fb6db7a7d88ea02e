"""The part of a ready-made toolbox that both genomes share."""

from collections.abc import Callable, Mapping
from typing import Any

from deap import base, tools

from deap_xai.core.individual import Individual
from deap_xai.core.measures import Ranking, find_measure
from deap_xai.core.task import Task
from deap_xai.search.evaluator import Evaluator
from deap_xai.search.selection import select_best, select_lexicase, select_tournament
from deap_xai.search.settings import Settings
from deap_xai.search.variation import USER_MUTATORS, Mix, Operator, Repair


def assemble(
    task: Task,
    settings: Settings,
    *,
    space: Any,
    individual: Callable[[], Individual],
    restore: Callable[[Any], Individual],
    mutators: Mapping[str, Operator],
    crossovers: Mapping[str, Operator],
    repair: Repair | None = None,
) -> base.Toolbox:
    """A toolbox with `individual`, `population`, `evaluate`, `select`, `mutate`, `mate`, `restore`.

    `space` is the last argument of the operators, and `restore` undoes `Individual.dump`.
    """
    toolbox = base.Toolbox()
    toolbox.register("individual", (lambda: repair(individual())) if repair else individual)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("restore", restore)
    mutate = Mix({**mutators, **USER_MUTATORS}, settings.mutators, space, repair)
    toolbox.register("mutate", mutate)
    if any(settings.crossovers.values()):
        toolbox.register("mate", Mix(crossovers, settings.crossovers, space, repair))
    if settings.selection == "tournament":
        toolbox.register("select", select_tournament, size=settings.tournament)
    else:
        toolbox.register("select", select_best if settings.selection == "best" else select_lexicase)
    logged = any(hasattr(find_measure(name), "needs_counters") for name in settings.metrics)
    evaluator = Evaluator(
        task,
        Ranking(*settings.ranking),
        episodes=settings.episodes,
        seed=settings.seed,
        counters=logged or mutate.needs_counters,
        cache_mb=settings.cache_mb,
    )
    toolbox.register("evaluate", evaluator)
    return toolbox
