"""Scores to hold a policy's against: random play, the best constant action, published figures."""

import random
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from deap_xai.core.scores import interval
from deap_xai.core.seeds import validation_seeds
from deap_xai.core.source import literal_text
from deap_xai.core.task import Task
from deap_xai.core.watchdog import Watch
from deap_xai.explain.saliency import image_inputs
from deap_xai.tasks.policy import Policy, zoo

_STEPS, _PIXEL_STEPS = 4000, 1800
"""After this many steps a baseline starts no other episode. The constants' trials share as many."""
_PUBLISHED_AS = {"2048-berger2024": "a training figure, from six games"}


class Score(NamedTuple):
    """A row of the table of scores."""

    name: str
    mean: float
    interval: Sequence[float] | None
    detail: str


def baselines(policy: Policy, seeds: Sequence[int], max_steps: int) -> list[Score]:
    """Each on as many of `seeds` as it can afford, in episodes of at most `max_steps`."""
    task, budget = policy.task, _PIXEL_STEPS if image_inputs(policy) else _STEPS
    actions = range(len(task.actions))
    heat = max(1, budget // len(actions))
    trials = map(partial(_played, task, validation_seeds(len(seeds)), heat, heat), actions)
    best = int(np.argmax([fmean(scores) for scores, _ in trials]))
    names = f"Best constant: {task.actions[best]}", "Random play"
    played = map(partial(_played, task, seeds, budget, max_steps), [best, None])
    cut = f", stopped at {max_steps:,} steps"
    return [
        Score(name, fmean(scores), interval(scores), counted(len(scores)) + cut * was_cut)
        for name, (scores, was_cut) in zip(names, played, strict=True)
    ]


def published(task: Task) -> list[Score]:
    """The figures that papers give for the task, with any options that differ from its own."""
    ours, found = task.options.model_dump(mode="json"), []
    for entry in zoo():
        if entry["task"] == task.name and entry["published"] is not None:
            theirs = {k: v for k, v in entry["protocol"]["options"].items() if v != ours.get(k)}
            under = ", ".join(f"{key} = {literal_text(value)}" for key, value in theirs.items())
            notes = entry["origin"], _PUBLISHED_AS.get(entry["name"]), under and f"under {under}"
            detail = "; ".join(filter(None, notes))
            found.append(Score("Published", entry["published"], None, detail))
    return found


def counted(episodes: int) -> str:
    return f"{episodes:,} episode{'s' * (episodes != 1)}"


def _played(
    task: Task, seeds: Sequence[int], budget: int, max_steps: int, action: int | None
) -> tuple[list[float], bool]:
    """The scores of always playing `action` (None: at random), and whether a game was cut short."""
    generator, scores, was_cut = random.Random(0), [], False
    played: list[int] = []
    with Watch(task.name, played), task.make_env() as env:
        for seed in seeds:
            env.reset(seed=seed)
            total, steps, over = 0.0, 0, False
            while not over and steps < max_steps:
                chosen = generator.randrange(len(task.actions)) if action is None else action
                _, reward, ended, capped, info = env.step(task.env_action(chosen))
                played.append(chosen)
                total, steps, over = total + float(reward), steps + 1, ended or capped
            scores.append(total if task.score == "return" else info[task.score])
            was_cut, budget = was_cut or not over, budget - steps
            if budget <= 0:
                break
    return scores, was_cut
