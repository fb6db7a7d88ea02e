import csv
import random
from itertools import combinations
from statistics import fmean

import pytest
from deap import algorithms, tools

from deap_xai import Evaluator, Metric, Pool, Ranking, UserError, evolve, make_toolbox
from deap_xai.explain.edit_distance import nted
from deap_xai.explain.hooks import distance_to, distinct_share, tree_diversity
from deap_xai.explain.semantic import move_entropy, weighted_first_action_agreement
from deap_xai.explain.trees import tree_of
from tests.explain.samples import rules

SMALL = {"preset": "paper", "generations": 4, "initial": 20, "offspring": 14, "elites": 6}
SMALL |= {"held_out_episodes": 2, "workers": 1}


@pytest.mark.parametrize(("algorithm", "workers"), [("eaSimple", 1), ("eaMuPlusLambda", 2)])
def test_metrics_are_never_stale_under_stock_algorithms(algorithm, workers):
    random.seed(0)
    toolbox = make_toolbox("2048", preset="paper", metrics=["move_entropy"])
    evaluator, metric = toolbox.evaluate.func, Metric("weighted_first_action_agreement")

    def replayed(individual):
        episodes = evaluator.task.play(individual, evaluator.seeds, counters=True)
        return weighted_first_action_agreement(individual, episodes)

    stats = tools.MultiStatistics(live=tools.Statistics(metric), fresh=tools.Statistics(replayed))
    stats.register("all", list)
    sizes = (12, 12) if algorithm == "eaMuPlusLambda" else ()
    with Pool(workers) as pool:
        toolbox.register("map", pool.map)
        run = getattr(algorithms, algorithm)
        _, log = run(toolbox.population(12), toolbox, *sizes, 0.4, 0.6, 5, stats, verbose=False)
    live = log.chapters["live"].select("all")
    assert live == log.chapters["fresh"].select("all")
    assert live[0] != live[-1]


def test_a_mutant_has_no_metric_until_it_is_scored():
    toolbox = make_toolbox("2048", preset="paper", metrics=["move_entropy"])
    individual = toolbox.individual()
    individual.fitness.values = toolbox.evaluate(individual)
    (mutant,) = toolbox.mutate(toolbox.clone(individual))
    with pytest.raises(UserError, match="no episodes"):
        Metric("move_entropy")(mutant)


def test_metrics_reach_the_csv_and_leave_the_search_alone(tmp_path):
    stats = tools.MultiStatistics(entropy=tools.Statistics(Metric("move_entropy")))
    stats.register("mean", fmean)
    stats["diversity"] = tools.Statistics()
    stats["diversity"].register("trees", tree_diversity)
    hooked = evolve("2048", out=tmp_path, stats=stats, metrics=["move_entropy"], **SMALL)
    with (tmp_path / "logbook.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    population, task = hooked.last.population, hooked.policy.task
    replays = [task.play(each, each.fitness.episodes.seeds, counters=True) for each in population]
    expected = fmean(map(move_entropy, population, replays))
    assert float(last["entropy.mean"]) == float(last["mean_move_entropy"]) == expected
    assert float(last["diversity.trees"]) == tree_diversity(population) > 0
    assert population == evolve("2048", **SMALL).last.population


def test_statistics_alone_turn_the_counters_on():
    stats = tools.Statistics(Metric("idle_entries"))
    stats.register("idle", min)
    assert evolve("2048", stats=stats, **SMALL).logbook.select("idle") == [0] * 5


def test_a_metric_can_be_the_fitness():
    result = evolve("2048", ranking=["move_entropy"], metrics=["move_entropy"], **SMALL)
    best = result.logbook.select("best_move_entropy")
    assert best == sorted(best)
    assert result.policy.program.fitness.values == (best[-1],)


def test_diversity_and_distance_measures():
    policies = [rules((f"can_move({move})", move)) for move in ("up", "up", "left")]
    population = [each.program for each in policies]
    distances = [nted(*map(tree_of, pair)) for pair in combinations(population, 2)]
    assert tree_diversity(population) == fmean(distances)
    assert distinct_share(population) == 2 / 3
    evaluate = Evaluator(policies[0].task, Ranking(distance_to(population[0])), episodes=1)
    assert evaluate(population[2]) == (distances[1],)
