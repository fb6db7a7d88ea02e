"""Chooses a run's result on validation episodes, which luck in training cannot have reached."""

from statistics import fmean
from typing import Any, NamedTuple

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
from deap_xai.search.front import trade_offs
from deap_xai.search.loop import Generation
from deap_xai.search.scoring import Player
from deap_xai.search.selection import ranked
from deap_xai.search.settings import Settings

_CONTENDERS = 4


class Finalist(NamedTuple):
    program: Individual
    """Its fitness holds its training episodes."""
    validation: Episodes | None


def choose(
    state: Generation, player: Player, ranking: Ranking, settings: Settings
) -> tuple[Finalist, list[Finalist]]:
    """The champion, and the best policy of each size, smallest first."""
    leaders = [state.leader, *state.population[: max(settings.elites, settings.parents)]]
    candidates = list(dict.fromkeys([*leaders, *trade_offs(state.front)]))
    if state.notes:  # A search in rounds: its population is just one round's.
        winners = ranked(state.winners)[:_CONTENDERS]
        candidates = list(dict.fromkeys([*winners, *state.pupils, *state.population[:1]]))
    count = settings.validation_episodes
    if not count:
        finalists = [Finalist(each, None) for each in candidates]
        return finalists[0], _one_a_size(finalists)

    def validated(programs: list[Individual], episodes: int) -> list[Finalist]:
        played = player.play(programs, validation_seeds(episodes))
        return sorted(
            map(Finalist, programs, played),
            key=lambda each: Fitness(ranking(*each)).wvalues,  # type: ignore[arg-type]
            reverse=True,
        )

    tidied = dict.fromkeys(_tidied(each, player.task) for each in candidates)
    heat = validated(list(tidied), max(1, count // 5))
    others = [] if state.notes else _one_a_size(heat)
    contenders = [each.program for each in (*heat[:_CONTENDERS], *others)]
    final = validated(list(dict.fromkeys(contenders)), count)
    if state.notes:
        final = _with_tidier(final, player, ranking)
    table = _one_a_size(final)
    return next(each for each in table if _as_good(each, final[0], ranking)), table


def _with_tidier(final: list[Finalist], player: Player, ranking: Ranking) -> list[Finalist]:
    """The finalists, led by a pruned and rounded form of the best if its score holds."""
    from deap_xai.search.objects.tidying import tidied

    best: Any = final[0]
    graph = tidied(best.program, player.task, best.validation.seeds[0])  # type: ignore[arg-type]
    if graph == best.program:
        return final
    tidier = Finalist(graph, *player.play([graph], best.validation.seeds))
    if not _as_good(tidier, best, ranking):
        return final
    trainer = Player(player.task.for_search(0), player.map, player.counters)
    graph.fitness.values = ranking(
        graph, *trainer.play([graph], best.program.fitness.episodes.seeds)
    )
    return [tidier, *final]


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


def _as_good(finalist: Finalist, best: Finalist, ranking: Ranking) -> bool:
    """Whether its mean is within half a standard error, paired by seed, of the best's."""
    first = ranking.measures[0]
    is_a_mean = isinstance(first, Summary) and first.statistic == "mean"
    if finalist is best or not is_a_mean or not finalist.validation or not best.validation:
        return finalist is best
    mine, theirs = (each.measures[first.column] for each in (finalist.validation, best.validation))
    gaps = [ranking.weights[0] * (b - a) for a, b in zip(mine, theirs, strict=True)]
    return fmean(gaps) <= standard_error(gaps) / 2
