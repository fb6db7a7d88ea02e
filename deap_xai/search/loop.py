"""The one generation loop, for both genomes and every preset."""

import time
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np
from deap import base, tools

from deap_xai.core.errors import UserError
from deap_xai.core.individual import Individual
from deap_xai.core.measures import find_measure
from deap_xai.core.playing import Map
from deap_xai.core.records import prefixed
from deap_xai.core.seeds import seeded
from deap_xai.core.source import Source, split_header
from deap_xai.core.task import Task
from deap_xai.search.champion import Choice, choose
from deap_xai.search.evaluator import Evaluator
from deap_xai.search.front import Front, trade_offs, updated_front
from deap_xai.search.scoring import Player, Spent, score_alone, score_together
from deap_xai.search.selection import ranked
from deap_xai.search.settings import Settings
from deap_xai.search.variation import Successes, adapted_chances, breed, updated_successes

Statistics: TypeAlias = tools.Statistics | tools.MultiStatistics


@dataclass(frozen=True)
class Generation:
    """A search between two generations: all that is needed to watch it, or to go on."""

    hall_of_fame: tools.HallOfFame
    number: int = -1
    population: list[Individual] = field(default_factory=list)
    """Everyone who finished the generation's episodes, best first."""
    front: Front = field(default_factory=dict)
    records: tuple[dict[str, Any], ...] = ()
    """The log, a record a generation."""
    archive: tuple[list[dict[str, Any]], ...] = ()
    """With the setting `archive`, each generation's scored children."""
    operators: Successes = field(default_factory=dict)
    spent: Spent = Spent()  # noqa: RUF009
    seconds: float = 0.0
    progress: float = 0.0
    """How much of the nearest limit is used, from 0 to 1."""
    winners: tuple[Individual, ...] = ()
    """In a search of several rounds, the best of each, with its fitness on the trial episodes."""
    pupils: tuple[Individual, ...] = ()
    """In such a search, the graphs that are being taught."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What else such a search needs to go on, as JSON values."""

    @property
    def leader(self) -> Individual:
        """The best individual on the generation's training episodes, or of the `winners`."""
        return max(self.winners or self.population, key=lambda each: each.fitness.wvalues)

    @property
    def logbook(self) -> tools.Logbook:
        logbook = tools.Logbook()
        for record in self.records:
            logbook.record(**record)
            for name, chapter in logbook.chapters.items():
                chapter[-1].update(record.get(name, {}))  # DEAP lets our "max" replace its own.
        return logbook


class Search:
    """Runs generations with a toolbox. Each generation's randomness comes from its number alone."""

    def __init__(
        self,
        task: Task,
        settings: Settings,
        toolbox: base.Toolbox,
        map_: Map = map,
        stats: Statistics | None = None,
    ) -> None:
        evaluator = getattr(toolbox.evaluate, "func", toolbox.evaluate)
        if not isinstance(evaluator, Evaluator):
            raise UserError(
                "toolbox.evaluate must be an Evaluator here, as the search chooses its seeds; "
                "put your own objective in its Ranking"
            )
        if (evaluator.task.name, evaluator.task.options) != (task.name, task.options):
            raise UserError(
                f"the toolbox plays {evaluator.task.name} with {evaluator.task.options}, but the "
                f"run is on {task.name} with {task.options}; give both the same preset and options"
            )
        if settings.adaptive_rates and not hasattr(toolbox.mutate, "chances"):
            raise UserError("adaptive_rates needs the ready-made toolbox.mutate, or another Mix")
        self.task, self.settings, self.toolbox, self.stats = task, settings, toolbox, stats
        self.ranking = evaluator.ranking
        self.metrics = {name: find_measure(name) for name in settings.metrics}
        self._measured: dict[int, tuple[Individual, list[float]]] = {}
        chapters = stats.values() if isinstance(stats, Mapping) else [stats] if stats else []
        readers = [*self.metrics.values(), *(each.key for each in chapters), toolbox.mutate]
        counters = evaluator.counters or any(getattr(each, "needs_counters", 0) for each in readers)
        stages = [task.with_options(**stage.options) for stage in settings.stages]
        self._map, self._counters = map_, counters
        self._players = [
            Player(each.for_search(settings.cache_mb), map_, counters) for each in (*stages, task)
        ]

    def generations(self, state: Generation) -> Iterator[Generation]:
        """Each generation after `state`, until a limit or the target is reached."""
        while state.number < 0 or self._progress(state) < 1:
            began = time.perf_counter()
            with seeded(self.settings.seed, state.number + 1):
                state = self._next(state)
            state = replace(state, seconds=state.seconds + time.perf_counter() - began)
            yield replace(state, progress=self._progress(state))

    def choose(self, state: Generation) -> Choice:
        """The champion, from the generation's best and those of each size."""
        settings, ranking = self.settings, self.ranking
        leaders = [state.leader, *state.population[: max(settings.elites, settings.parents)]]
        candidates = list(dict.fromkeys([*leaders, *trade_offs(state.front)]))
        player = Player(self.task, self._map, ranking.needs_counters)
        return choose(candidates, player, ranking, settings.validation_episodes)

    def _progress(self, state: Generation) -> float:
        settings = self.settings
        patience = settings.patience or 0
        recent = self._latest_bests(state, patience + 1)
        if recent and settings.target is not None and recent[-1][0] >= settings.target:
            return 1.0
        if len(recent) > patience > 0 and len(set(recent)) == 1:
            return 1.0
        uses = (
            (state.number, settings.generations),
            (state.seconds / 60, settings.minutes),
            (state.spent.total_episodes, settings.max_episodes),
            (state.spent.total_decisions, settings.max_decisions),
        )
        shares = [
            1.0 if used >= limit else used / limit for used, limit in uses if limit is not None
        ]
        return max(shares, default=0.0)

    def _latest_bests(self, state: Generation, count: int) -> list[tuple[float, int]]:
        """The scores and sizes by which `target` and `patience` judge."""
        return [(record["best"], record["best_size"]) for record in state.records[-count:]]

    def _next(self, state: Generation) -> Generation:
        number = state.number + 1
        new_stage = self._player(number) is not self._player(state.number)
        founders = None if number else self._founders()
        return self._advanced(state, self.settings, self._player(number), founders, new_stage)

    def _advanced(
        self,
        state: Generation,
        settings: Settings,
        player: Player,
        offspring: list[Individual] | None = None,
        new_stage: bool = False,
    ) -> Generation:
        """The generation after `state`, with `offspring` or else with children of its own."""
        number, mutation = state.number + 1, {}
        if settings.adaptive_rates:
            mutation["chances"] = adapted_chances(self.toolbox.mutate.chances, state.operators)
        if offspring is None:
            offspring = breed(
                state.population, self.toolbox, settings, settings.offspring, **mutation
            )
        elites = state.population[: settings.elites if offspring else None]
        front = state.front
        if settings.shared_seeds or new_stage:
            elites = list(map(self.toolbox.clone, elites))
        if new_stage:
            front = {}
            for elite in elites:
                del elite.fitness.values
        if settings.shared_seeds:
            spent = score_together(offspring, elites, player, self.ranking, settings, number, front)
        else:
            unscored = offspring + elites if new_stage else offspring
            spent = score_alone(
                unscored, player, self.ranking, settings, state.spent.total_episodes
            )
        finishers = [child for child in offspring if child.fitness.valid]
        # Children come first, so that they displace parents that are no better.
        population = ranked(finishers + elites, settings.parsimony)
        sizes = [each.size for each in population]
        hall = copy(state.hall_of_fame)
        hall.items, hall.keys = list(hall.items), list(hall.keys)
        hall.update(population)
        record = {"gen": number, "nevals": spent.evaluations}
        spent = state.spent.plus(spent)
        record |= {"total_episodes": spent.total_episodes, "total_decisions": spent.total_decisions}
        record |= self._figures(population, sizes) | prefixed("rate", mutation.get("chances", {}))
        return replace(
            state,
            hall_of_fame=hall,
            number=number,
            population=population,
            front=updated_front(front, population, sizes),
            records=(*state.records, record),
            archive=(*state.archive, self._archived(finishers, number)) if settings.archive else (),
            operators=updated_successes(state.operators, offspring, population[: settings.elites]),
            spent=spent,
        )

    def _founders(self) -> list[Individual]:
        settings = self.settings
        if settings.start is not None:
            return self._family(self._start(settings.start), settings.initial)
        return self._strangers()

    def _strangers(self) -> list[Individual]:
        founders = [self.toolbox.individual() for _ in range(self.settings.initial)]
        return list(dict.fromkeys(founders)) if self.settings.distinct else founders

    def _start(self, text: str) -> Individual:
        return self.task.read(split_header(Source.parse(text, "start"))[1])

    def _family(self, parent: Individual, size: int) -> list[Individual]:
        mutants = [self.toolbox.mutate(self.toolbox.clone(parent))[0] for _ in range(size - 1)]
        return list(dict.fromkeys([self.toolbox.clone(parent), *mutants]))

    def _player(self, number: int) -> Player:
        return self._players[sum(number >= stage.until for stage in self.settings.stages)]

    def _score(self, individual: Individual) -> float:
        return fmean(individual.fitness.episodes.measures[self.task.score])

    def _figures(self, population: list[Individual], sizes: list[int]) -> dict[str, Any]:
        scores = list(map(self._score, population))
        leader = max(range(len(population)), key=lambda index: population[index].fitness.wvalues)
        figures = {"best": scores[leader], "max": max(scores), "mean": fmean(scores)}
        figures |= {"best_size": sizes[leader], "mean_size": fmean(sizes)}
        for name, values in zip(self.metrics, self._metric_columns(population), strict=True):
            figures |= {f"best_{name}": float(values[leader]), f"mean_{name}": fmean(values)}
        if self.stats:
            for name, value in _plain(self.stats.compile(population)).items():
                figures[f"stats_{name}" if name in figures else name] = value
        return figures

    def _metric_columns(self, population: list[Individual]) -> list[tuple[float, ...]]:
        """Each metric's values. A survivor that was not scored again keeps those that it had."""
        if not self.metrics:
            return []
        metrics, known = self.metrics.values(), self._measured
        rows = [
            known.get(id(each))
            or (each, [metric(each, each.fitness.episodes) for metric in metrics])
            for each in population
        ]
        self._measured = {id(row[0]): row for row in rows}
        return list(zip(*(values for _, values in rows), strict=True))

    def _archived(self, children: list[Individual], number: int) -> list[dict[str, Any]]:
        return [
            {
                "gen": number,
                "origin": each.origin,
                "training": self._score(each),
                "program": str(each),
            }
            for each in children
        ]


def _plain(value: Any) -> Any:
    """A statistic as JSON values, so that a checkpoint can hold it."""
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, int | float | str | None) else str(value)
