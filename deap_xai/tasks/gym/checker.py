"""Finds what is wrong with a user's environment or properties before a search meets it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError
from deap_xai.core.seeds import training_seeds
from deap_xai.core.task import Task
from deap_xai.rules.model import Atom, alone
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.tasks.gym.task import GymTask, wanderer
from deap_xai.tasks.registry import make_task


def check_task(task: Task | str, /, **options: Any) -> list[str]:
    """Play a few random episodes, and return what is wrong: nothing, if all is well."""
    try:
        task = make_task(task, **options) if isinstance(task, str) else task
        problems = list(_environment_problems(task)) if isinstance(task, GymTask) else []
        return problems + (list(_property_problems(task)) if isinstance(task, RuleTask) else [])
    except UserError as error:
        return [str(error)]


def _environment_problems(task: GymTask) -> Iterator[str]:
    def played(seed: int) -> Trace:
        return task.episode(wanderer(len(task.actions), seed), seed, keep_states=True)[0]

    seed, other = training_seeds(0, 2)
    first, between, again = played(seed), played(other), played(seed)
    steps = (zip(each.states, each.rewards, strict=True) for each in (first, again))
    same = [data_equivalence(one, two, exact=True) for one, two in zip(*steps, strict=False)]
    space = task.make_env().observation_space
    states = [*first.states, *between.states]
    if not all(data_equivalence(state, state, exact=True) for state in states):
        yield "an observation holds NaN, and every comparison with NaN is false"
    elif not all(same) or len(first.states) != len(again.states):
        yield (
            f"the environment is not deterministic: one seed and the same actions gave another "
            f"episode from step {[*same, False].index(False)}, so runs cannot be repeated. Call "
            "super().reset(seed=seed), draw only from self.np_random, and reset all state"
        )
    elif outside := [state for state in states if not space.contains(state)]:
        yield f"the observation {outside[0]!r:.200} is not in the space {space}"


def _property_problems(task: RuleTask) -> Iterator[str]:
    states = task.sample(training_seeds(0, 3))
    for name, arity, *_ in task.vocabulary.properties:
        total = alone(Atom(name, task.actions[:1] * arity))
        first, again = task.values(total, states), task.values(total, states)
        if not np.array_equal(first, again, equal_nan=True):
            yield f"the property {name} is not deterministic: it gave two values for one state"
        elif np.isnan(first).any():
            yield f"the property {name} is sometimes NaN"
