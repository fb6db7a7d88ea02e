"""Chooses a run's result on validation episodes, which luck in training cannot have reached."""

from statistics import fmean
from typing import NamedTuple, TypeAlias

from deap_xai.core.episodes import Episodes
from deap_xai.core.fitness import Fitness
from deap_xai.core.individual import Individual
from deap_xai.core.measures import Ranking, Summary
from deap_xai.core.scores import standard_error
from deap_xai.core.seeds import validation_seeds
from deap_xai.core.task import Task
from deap_xai.explain.simplify_rules import rewrites
from deap_xai.rules.model import RuleList
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.search.scoring import Player

_CONTENDERS = 4


class Finalist(NamedTuple):
    program: Individual
    """Its fitness holds its training episodes."""
    validation: Episodes | None


Choice: TypeAlias = tuple[Finalist, list[Finalist]]
"""The champion, and the best policy of each size, smallest first."""


def choose(candidates: list[Individual], player: Player, ranking: Ranking, episodes: int) -> Choice:
    """Choose on so many validation episodes; with 0, the first candidate wins."""
    if not episodes:
        finalists = [Finalist(each, None) for each in candidates]
        return finalists[0], _one_a_size(finalists)
    tidied = dict.fromkeys(_tidied(each, player.task) for each in candidates)
    heat = validated(list(tidied), player, ranking, max(1, episodes // 5))
    contenders = [each.program for each in (*heat[:_CONTENDERS], *_one_a_size(heat))]
    return decided(validated(list(dict.fromkeys(contenders)), player, ranking, episodes), ranking)


def validated(
    programs: list[Individual], player: Player, ranking: Ranking, episodes: int
) -> list[Finalist]:
    """The programs with their validation episodes, best first."""
    played = player.play(programs, validation_seeds(episodes))
    return sorted(
        map(Finalist, programs, played),
        key=lambda each: Fitness(ranking(*each)).wvalues,  # type: ignore[arg-type]
        reverse=True,
    )


def decided(best_first: list[Finalist], ranking: Ranking) -> Choice:
    """The champion is the smallest that is as good as the first."""
    table = _one_a_size(best_first)
    return next(each for each in table if as_good(each, best_first[0], ranking)), table


def _tidied(program: Individual, task: Task) -> Individual:
    """A rule list without the parts that can never matter. It plays exactly as before."""
    if not (isinstance(program, RuleList) and isinstance(task, RuleTask)):
        return program
    rules = program
    while rewrite := next(rewrites(rules, task), None):
        rules = rewrite[1]
    rules.fitness = program.fitness
    return rules


def _one_a_size(best_first: list[Finalist]) -> list[Finalist]:
    by_size = {each.program.size: each for each in reversed(best_first)}
    return [by_size[size] for size in sorted(by_size)]


def as_good(finalist: Finalist, best: Finalist, ranking: Ranking) -> bool:
    """Whether its mean is within half a standard error, paired by seed, of the best's."""
    first = ranking.measures[0]
    is_a_mean = isinstance(first, Summary) and first.statistic == "mean"
    if finalist is best or not is_a_mean or not finalist.validation or not best.validation:
        return finalist is best
    mine, theirs = (each.measures[first.column] for each in (finalist.validation, best.validation))
    gaps = [ranking.weights[0] * (b - a) for a, b in zip(mine, theirs, strict=True)]
    return fmean(gaps) <= standard_error(gaps) / 2
