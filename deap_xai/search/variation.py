"""Named operators, mixed by chance, and the breeding of a generation."""

import inspect
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from deap import base

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.individual import Individual
from deap_xai.core.source import Source
from deap_xai.rules.language import Language
from deap_xai.search.settings import Settings

Operator = Callable[..., tuple[Any, ...]]
Repair = Callable[[Any], Any]
AnyOperator = TypeVar("AnyOperator", bound=Operator)

USER_MUTATORS: dict[str, Operator] = {}
_ATTEMPTS = 20


def mutator(function: AnyOperator) -> AnyOperator:
    """Make `function(individual, space)` available by name in the setting `mutators`.

    `space` is the `Language` of a rule list or the schema of a graph. Like any DEAP mutator, the
    function returns a tuple that holds the changed individual. Rules that a policy file could not
    hold stop the search with an error.
    """
    try:
        inspect.signature(function).bind("individual", "space")
    except TypeError:
        raise UserError(f"write the mutator as {function.__name__}(individual, space)") from None
    USER_MUTATORS[function.__name__] = function
    return function


class Mix:
    """A DEAP operator that applies one of several, and notes which in the child's `origin`.

    Args:
        operators: Functions of the individual (or two) and `space`, by name.
        chances: The relative chance of each name.
        space: The operators' last argument.
        repair: Applied to every child.
    """

    def __init__(
        self,
        operators: Mapping[str, Operator],
        chances: Mapping[str, float],
        space: Any,
        repair: Repair | None = None,
    ) -> None:
        for name in chances:
            if name not in operators:
                raise UserError(unknown("operator", name, operators))
        self.chances = {name: chances[name] for name in sorted(chances) if chances[name]}
        self.operators = {name: operators[name] for name in self.chances}
        self.space, self.repair = space, repair
        self.needs_counters = any(map(_needs_counters, self.operators.values()))

    def __call__(self, *parents: Individual, chances: Mapping[str, float] | None = None) -> Any:
        chances = chances or self.chances
        (name,) = random.choices(list(chances), list(chances.values()))
        children = self.operators[name](*parents, self.space)
        if not isinstance(children, tuple):
            raise UserError(
                f"the operator {name} must return a tuple, as in `return (individual,)`"
            )
        if name in USER_MUTATORS and isinstance(self.space, Language):
            for child in children:
                _require_readable(child, self.space, name)
        if self.repair:
            children = tuple(map(self.repair, children))
        for child in children:
            child.origin = name
        return children


def _require_readable(child: Individual, language: Language, operator: str) -> None:
    """Rules that no file can hold would spoil the run's checkpoints and its champion."""
    made = f"the operator {operator} made"
    try:
        hash(child)
        text = str(child)
    except (TypeError, AttributeError, ValueError) as error:
        raise UserError(
            f"{made} misshapen rules ({error}); an entry is Entry(clauses, action), "
            "where clauses is a tuple of tuples of tests"
        ) from None
    try:
        language.task.read(Source.parse(text, "rules"))
    except UserError as error:
        raise UserError(f"{made} rules that cannot be saved: {error}\n{text:.2000}") from None


def _needs_counters(operator: Operator) -> bool:
    return getattr(operator, "needs_counters", False)


Successes = dict[str, tuple[float, float]]
"""For each operator: its children that survived and all its children, older ones counting less."""


def updated_successes(
    record: Successes, offspring: Sequence[Individual], survivors: Sequence[Individual]
) -> Successes:
    record = {name: (0.95 * kept, 0.95 * made) for name, (kept, made) in record.items()}
    surviving = set(map(id, survivors))
    for child in offspring:
        kept, made = record.get(child.origin, (0.0, 0.0))
        record[child.origin] = kept + (id(child) in surviving), made + 1
    return record


def adapted_chances(chances: Mapping[str, float], record: Successes) -> dict[str, float]:
    """Each chance times its operator's success rate. A fifth stays as set, so none dies out."""
    rates = {name: record.get(name, (0.0, 0.0)) for name in chances}
    earned = {
        name: chances[name] * (kept + 0.5) / (made + 5) for name, (kept, made) in rates.items()
    }
    return {
        name: 0.2 * chances[name] / sum(chances.values())
        + 0.8 * earned[name] / sum(earned.values())
        for name in chances
    }


def breed(
    population: Sequence[Individual],
    toolbox: base.Toolbox,
    settings: Settings,
    count: int,
    **mutate_arguments: Any,
) -> list[Individual]:
    """`count` children of the best of a ranked population, which is left as it was."""
    parents = toolbox.select(list(population[: settings.parents]), count)
    known = {each.key for each in population} if settings.distinct else set()
    children = []
    for parent in parents:
        for _ in range(_ATTEMPTS):
            child = toolbox.clone(parent)
            child.origin = "copy"
            if random.random() < settings.crossover_rate:
                child = toolbox.mate(child, toolbox.clone(random.choice(parents)))[0]
            if random.random() < settings.mutation_rate:
                (child,) = toolbox.mutate(child, **mutate_arguments)
            if not settings.distinct or child.key not in known:
                break
        del child.fitness.values
        if settings.distinct:
            if child.key in known:
                continue
            known.add(child.key)
        children.append(child)
    return children
