"""Scores a generation on few episodes: nothing is played twice, and weak children stop early."""

from collections.abc import Hashable, Sequence
from math import ceil
from typing import NamedTuple

from deap_xai.core.episodes import Episodes, join
from deap_xai.core.individual import Individual
from deap_xai.core.measures import Ranking
from deap_xai.core.playing import Map, play_many
from deap_xai.core.seeds import training_seeds
from deap_xai.core.task import Task
from deap_xai.search.front import Front, improves
from deap_xai.search.settings import Settings

_REMEMBERED_EPISODES = 100_000


class Spent(NamedTuple):
    """What a search has used. Episodes that it remembered count, so a resumed run counts alike."""

    evaluations: int = 0
    decisions: int = 0
    """The summed episode lengths of the offspring."""
    total_episodes: int = 0
    total_decisions: int = 0
    """These two add the survivors' episodes on fresh seeds."""

    def plus(self, other: "Spent") -> "Spent":
        return Spent(*map(sum, zip(self, other, strict=True)))


class Player:
    """Plays one task, and remembers each program's latest episodes."""

    def __init__(self, task: Task, map_: Map, counters: bool) -> None:
        self.task, self.map, self.counters = task, map_, counters
        self._known: dict[Hashable, Episodes] = {}

    def remember(self, program: Individual, episodes: Episodes) -> None:
        self._known[program.key] = episodes

    def play(self, programs: Sequence[Individual], seeds: Sequence[int]) -> list[Episodes]:
        keys = [program.key for program in programs]
        known = {key: self._known.pop(key) for key in keys if key in self._known}
        requests = {}
        for key, program in zip(keys, programs, strict=True):
            seen = set(known[key].seeds if key in known else ())
            if missing := [seed for seed in seeds if seed not in seen]:
                requests[key] = program, missing
        played = play_many(self.task, list(requests.values()), self.map, counters=self.counters)
        for key, new in zip(requests, played, strict=True):
            known[key] = join([known[key], new]).on(seeds) if key in known else new
        self._known |= known
        while len(self._known) > max(len(known), _REMEMBERED_EPISODES // len(seeds)):
            del self._known[next(iter(self._known))]
        return [known[key].on(seeds) for key in keys]


def score_alone(
    offspring: list[Individual], player: Player, ranking: Ranking, settings: Settings, done: int
) -> Spent:
    """Give each child its fitness on seeds of its own; `done` episodes came before."""
    each = settings.episodes
    seeds = training_seeds(settings.seed, each * len(offspring), done)
    requests = [(child, seeds[i * each : (i + 1) * each]) for i, child in enumerate(offspring)]
    played = play_many(player.task, requests, player.map, counters=player.counters)
    for child, episodes in zip(offspring, played, strict=True):
        child.fitness.values = ranking(child, episodes)
    return spent_on(played)


def score_together(
    offspring: list[Individual],
    elites: list[Individual],
    player: Player,
    ranking: Ranking,
    settings: Settings,
    generation: int,
    front: Front,
) -> Spent:
    """Score all on the generation's seeds. Children dropped from the race get no fitness.

    An elite that has a fitness plays only the seeds that are new to it.
    """
    skipped = generation * min(settings.fresh_seeds, settings.episodes)
    # Newest first: the early rounds use seeds that no parent was chosen on.
    seeds = training_seeds(settings.seed, settings.episodes, skipped)[::-1]
    # Early differences are large, and few episodes show them.
    share = 8 ** (generation / settings.warm_up - 1) if generation < settings.warm_up else 1
    seeds = seeds[: ceil(share * len(seeds))]
    racing = offspring
    played: dict[int, Episodes] = {}
    for count in (ceil(share * count) for count in settings.race if count < settings.episodes):
        trial = player.play(racing, seeds[:count])
        played |= dict(zip(map(id, racing), trial, strict=True))
        for child, episodes in zip(racing, trial, strict=True):
            child.fitness.values = ranking(child, episodes)
        quota = max(ceil(len(racing) * settings.race_keep), settings.elites - len(elites))
        finalists = _finalists(racing, quota, front)
        for child in racing:
            del child.fitness.values
        racing = finalists
    seen = []
    for elite in elites:
        if elite.fitness.valid:
            player.remember(elite, elite.fitness.episodes)
        seen.append(set(elite.fitness.episodes.seeds if elite.fitness.valid else ()))
    finishers = [*racing, *elites]
    for finisher, episodes in zip(finishers, player.play(finishers, seeds), strict=True):
        finisher.fitness.values = ranking(finisher, episodes)
    played |= {id(child): child.fitness.episodes for child in racing}
    again = [
        steps
        for elite, old in zip(elites, seen, strict=True)
        for seed, steps in zip(seeds, elite.fitness.episodes.measures["steps"], strict=True)
        if seed not in old
    ]
    return spent_on(list(played.values())).plus(Spent(0, 0, len(again), int(sum(again))))


def _finalists(racing: list[Individual], quota: int, front: Front) -> list[Individual]:
    """The best `quota`, and any that may be the best policy yet of so small a size."""
    order = sorted(racing, key=lambda child: child.fitness.wvalues, reverse=True)
    finalists = order[:quota]
    for child in order[quota:]:
        if child.size < min(each.size for each in finalists) and improves(front, child):
            finalists.append(child)
    return finalists


def spent_on(played: Sequence[Episodes]) -> Spent:
    decisions = int(sum(sum(episodes.measures["steps"]) for episodes in played))
    return Spent(len(played), decisions, sum(len(each.seeds) for each in played), decisions)
