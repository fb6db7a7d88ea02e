"""Finds what is wrong with a user's environment or properties before a search meets it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError
from deap_xai.core.seeds import training_seeds
from deap_xai.core.task import Task
from deap_xai.core.watchdog import Watch
from deap_xai.rules.model import Atom, alone
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.tasks.gym.task import GymTask, wanderer
from deap_xai.tasks.registry import make_task


def check_task(task: Task | str, /, **options: Any) -> list[str]:
    """Play a few random episodes, and return what is wrong: nothing, if all is well."""
    found: list[str] = []
    try:
        task = make_task(task, **options) if isinstance(task, str) else task
        found.extend(problems(task))
    except UserError as error:
        found.append(str(error))
    return found


def problems(task: Task) -> Iterator[str]:
    """What would spoil a search. What would stop one is raised."""
    if isinstance(task, GymTask):
        _require_current_api(task)
        yield from _environment_problems(task)
    if isinstance(task, RuleTask):
        yield from _property_problems(task)


def _require_current_api(task: GymTask) -> None:
    env = task.make_env().unwrapped
    try:
        with Watch(f"resetting {task.name}"):
            opening = env.reset(seed=0)
        with Watch(f"the first step of {task.name}"):
            step = env.step(env.action_space.sample())
    except UserError:
        raise
    except Exception:
        return  # Playing reports it, with its seed and step.
    if not (isinstance(opening, tuple) and len(opening) == 2 and isinstance(opening[1], dict)):
        raise UserError(f"{task.name}: reset must return (observation, info)")
    if not (isinstance(step, tuple) and len(step) == 5):
        five = "(observation, reward, terminated, truncated, info)"
        raise UserError(f"{task.name}: step must return {five}")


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
