"""Plays many programs on many seeds through any `map`."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from deap_xai.core.episodes import Episodes, join
from deap_xai.core.individual import Individual
from deap_xai.core.task import Task

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Request = tuple[Individual, Sequence[int]]

_playing = threading.RLock()


def play_many(
    task: Task, requests: Sequence[Request], map_: Map = map, *, counters: bool = False
) -> list[Episodes]:
    """The episodes of each (program, seeds) request. No request may have empty seeds."""
    jobs = []
    for index, (_, seeds) in enumerate(requests):
        size = task.seeds_per_job
        if len(requests) == 1:  # Small jobs let workers share even a single program's episodes.
            size = min(size, len(seeds) // 16 + 1)
        jobs += [
            (start, index, seeds[start : start + size]) for start in range(0, len(seeds), size)
        ]
    # Seed by seed, so that a worker that is handed neighbouring jobs keeps its caches warm.
    jobs.sort(key=lambda job: job[:2])
    played = map_(
        partial(play_one, task, counters), [(requests[i][0], some) for _, i, some in jobs]
    )
    parts: list[list[Episodes]] = [[] for _ in requests]
    for (_, index, _), episodes in zip(jobs, played, strict=True):
        parts[index].append(episodes)
    return list(map(join, parts))


def play_one(task: Task, counters: bool, request: Request) -> Episodes:
    """Threads take turns, as they share the task's environment and caches."""
    with _playing:
        return task.play(*request, counters=counters)
