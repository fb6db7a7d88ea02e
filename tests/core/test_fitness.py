import pickle
from copy import deepcopy

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

from deap_xai import Fitness, Ranking, UserError
from deap_xai.core.episodes import Episodes
from deap_xai.core.scores import interval
from deap_xai.core.seeds import held_out_seeds, training_seeds, validation_seeds
from deap_xai.rules import RuleList
from deap_xai.search.rules import PAPER_RANKING

scores = st.lists(st.integers(0, 20), min_size=1, max_size=7)


def episodes(tiles, points=None):
    seeds = list(range(len(tiles)))
    return Episodes(seeds, {"highest_tile": tiles, "return": points or tiles}, seeds, {})


def scored(ranking, played):
    individual = RuleList((), "up")
    individual.fitness.values = ranking(individual, played)
    return individual


@given(scores)
def test_summaries_match_numpy(tiles):
    ranking = Ranking(*(f"{name}(highest_tile)" for name in ("median", "mean", "max", "min", "sd")))
    expected = [f(tiles) for f in (np.median, np.mean, np.max, np.min, np.std)]
    assert scored(ranking, episodes(tiles)).fitness.values == pytest.approx(expected)


def test_the_papers_order_puts_the_median_first_and_points_last():
    games = [([64, 64, 2048], None), ([128] * 3, [1, 1, 1]), ([128] * 3, [1, 1, 2])]
    individuals = [scored(Ranking(*PAPER_RANKING), episodes(*game)) for game in games]
    best_first = tools.selBest(individuals, 3)
    assert list(map(id, best_first)) == list(map(id, individuals[::-1]))


def test_measures_can_be_minimised_or_be_plain_callables():
    def spread(individual, played):
        return max(played.measures["return"]) - min(played.measures["return"])

    for ranking in (Ranking("-sd(return)"), Ranking((spread, -1))):
        steady, wild = (scored(ranking, episodes(each)).fitness for each in ([4, 5], [1, 9]))
        assert steady > wild and wild.values > steady.values


def test_episodes_ride_on_the_fitness():
    played = episodes([2, 4])
    individual = scored(Ranking("mean(return)", "-size"), played)
    clone, shipped = deepcopy(individual), pickle.loads(pickle.dumps(individual))
    assert clone.fitness.episodes is played and shipped.fitness.episodes == played
    assert shipped.fitness.weights == clone.fitness.weights == (1, -1)
    del clone.fitness.values
    assert individual.fitness.valid and not clone.fitness.valid
    individual.fitness.values = (3.0,)
    for stale in (clone, individual):
        with pytest.raises(UserError, match="no episodes"):
            stale.fitness.episodes  # noqa: B018


def test_nan_is_refused():
    with pytest.raises(UserError, match="NaN"):
        Fitness((1.0, float("nan")))
    with pytest.raises(UserError, match=r"mean\(return\) is NaN"):
        scored(Ranking("mean(return)"), episodes([float("nan")]))


def test_unknown_measures_get_a_suggestion():
    with pytest.raises(UserError, match="did you mean 'median'"):
        Ranking("medain(return)")
    with pytest.raises(UserError, match="did you mean 'highest_tile'"):
        scored(Ranking("mean(highest)"), episodes([2]))


@given(st.integers(0, 2**70), st.integers(0, 2**40))
def test_seed_ranges_are_disjoint(run_seed, skip):
    validation = validation_seeds(1_000_000)
    assert held_out_seeds(10, 2**30 - 10)[-1] < validation[0]
    assert all(validation[-1] < seed < 2**32 for seed in training_seeds(run_seed, 5, skip))
    with pytest.raises(UserError, match="held-out seeds"):
        held_out_seeds(10, 2**30 - 9)


def test_the_interval_is_students():
    assert interval([1, 2, 3, 4]) == pytest.approx([0.4457, 4.5543], abs=1e-4)
