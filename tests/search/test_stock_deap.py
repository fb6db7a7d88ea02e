"""Our parts under DEAP's own algorithms."""

import random
from collections import Counter
from statistics import median

import multiprocess
import pytest
from deap import algorithms, tools

import deap_xai
from deap_xai.core.episodes import Episodes
from deap_xai.rules import RuleList


@pytest.fixture
def toolbox():
    random.seed(0)
    return deap_xai.make_toolbox("2048", best=False, episodes=4)


def assert_fresh(individuals, toolbox):
    for each in individuals:
        again = toolbox.evaluate(each)
        assert (each.fitness.values, each.fitness.episodes) == (again, again.episodes)


def test_ea_simple_with_a_hall_of_fame(toolbox):
    hall, stats = tools.HallOfFame(5), tools.Statistics(lambda each: each.fitness.values[0])
    stats.register("max", max)
    stats.register("median", median)
    population, log = algorithms.eaSimple(
        toolbox.population(30), toolbox, 0.5, 0.5, 10, stats, hall, False
    )
    assert_fresh([*population, *hall], toolbox)
    assert len(set(hall)) == 5
    assert hall[0].fitness.values[0] == max(log.select("max"))
    assert log[-1]["median"] > log[0]["median"]


def test_nsga2_trades_score_against_size(toolbox):
    toolbox.register("select", tools.selNSGA2)
    front = tools.ParetoFront()
    algorithms.eaMuPlusLambda(
        toolbox.population(20), toolbox, 20, 40, 0.3, 0.6, 15, None, front, False
    )
    assert_fresh(front, toolbox)
    points = sorted({(each.size, each.fitness.values[0]) for each in front})
    assert len(points) > 1 and points == sorted(points, key=lambda point: point[1])


def test_a_spawned_pool_changes_nothing(toolbox):
    def evolved():
        random.seed(1)
        return algorithms.eaMuPlusLambda(
            toolbox.population(10), toolbox, 10, 20, 0.3, 0.6, 3, verbose=False
        )[0]

    alone = evolved()
    with multiprocess.get_context("spawn").Pool(2) as pool:
        toolbox.register("map", pool.map)
        pooled = evolved()
    assert pooled == alone
    assert_fresh(pooled, toolbox)


def test_lexicase_picks_specialists_by_episode_while_the_fitness_ranks_by_mean():
    ranking, population = deap_xai.Ranking("mean(return)"), []
    for action, points in (("up", [9, 0, 0]), ("down", [0, 9, 9]), ("left", [8, 8, 8])):
        population.append(RuleList((), action))
        played = Episodes([1, 2, 3], {"return": points}, [1, 2, 3], {})
        population[-1].fitness.values = ranking(population[-1], played)
    random.seed(0)
    picks = Counter(each.default for each in deap_xai.select_lexicase(population, 900))
    assert picks == pytest.approx({"up": 300, "down": 600}, abs=45)
    assert tools.selBest(population, 1)[0].default == "left"
