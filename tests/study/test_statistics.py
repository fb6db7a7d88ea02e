from itertools import combinations, product
from statistics import fmean, stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from deap_xai.study.statistics import band, compare, describe, holm, interquartile_mean

samples = st.lists(st.integers(-5, 5).map(float), min_size=1, max_size=25)


def test_a_case_worked_on_paper():
    figures = describe([1, 2, 3, 4, 5, 6, 7, 100])
    assert (figures["mean"], figures["median"], figures["iqm"]) == (16, 4.5, 4.5)
    assert figures["sd"] == pytest.approx((8092 / 7) ** 0.5)


def test_separate_samples_have_the_exact_p():
    # Two of the C(8, 4) = 70 ways to share out the ranks are as extreme.
    figures = compare([5, 6, 7, 8], [1, 2, 3, 4])
    assert (figures["u"], figures["improvement"]) == (16, 1)
    assert figures["p"] == pytest.approx(2 / 70)


def test_p_matches_a_count_of_every_split():
    first, second = [1, 4, 6, 9, 10], [2, 3, 5, 7]

    def distance(some):
        return abs(sum(a > b for a in some for b in {*first, *second} - {*some}) - 10)

    splits = [distance(some) >= distance(first) for some in combinations(first + second, 5)]
    assert compare(first, second)["p"] == pytest.approx(fmean(splits))


@given(samples, samples)
def test_improvement_counts_every_pair(first, second):
    figures = compare(first, second)
    wins = [(a > b) + (a == b) / 2 for a, b in product(first, second)]
    assert figures["improvement"] == pytest.approx(fmean(wins))
    assert figures["u"] == sum(wins)
    assert figures["p"] == pytest.approx(compare(second, first)["p"])
    assert 0 < figures["p"] <= 1


@given(samples)
def test_estimates_match_scipy(values):
    figures = describe(values)
    assert figures["iqm"] == pytest.approx(stats.trim_mean(values, 0.25))
    assert figures["median"] == np.median(values)
    if len(values) > 1:
        assert figures["sd"] == pytest.approx(stdev(values))
        assert min(values) <= figures["mean_low"] <= figures["mean_high"] <= max(values)


def scipy_interval(data, statistic):
    found = stats.bootstrap(data, statistic, n_resamples=4000, method="percentile", random_state=1)
    low, high = found.confidence_interval
    return pytest.approx([low, high], abs=(high - low) / 12)


def test_intervals_match_scipys_bootstrap():
    rng = np.random.default_rng(5)
    first, second = rng.gamma(2, 10, 60), rng.gamma(2, 8, 40).round()
    figures = describe(first) | compare(first.round(), second)

    def bounds(name):
        return [figures[f"{name}_low"], figures[f"{name}_high"]]

    def chance(a, b, axis):
        return stats.mannwhitneyu(a, b, axis=axis).statistic / (60 * 40)

    assert bounds("mean") == scipy_interval([first], np.mean)
    assert bounds("median") == scipy_interval([first], np.median)
    assert bounds("iqm") == scipy_interval([first], lambda x, axis: stats.trim_mean(x, 0.25, axis))
    assert bounds("improvement") == scipy_interval([first.round(), second], chance)


def test_a_band_is_the_interval_of_the_mean_at_each_point():
    curves = np.random.default_rng(0).normal(size=(12, 3))
    for point, found in zip(curves.T, zip(*band(curves), strict=True), strict=True):
        figures = describe(point)
        assert found == pytest.approx([figures[key] for key in ("mean", "mean_low", "mean_high")])


def test_holm_on_a_case_worked_on_paper():
    # In order: 4 × 0.005, 3 × 0.01, 2 × 0.03, and 1 × 0.04 raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_stepwise_procedure_does(p_values, alpha):
    rejected = []
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) > alpha:
            break
        rejected.append(p)
    assert (
        sorted(p for p, q in zip(p_values, holm(p_values), strict=True) if q <= alpha) == rejected
    )


def test_one_run_has_no_spread_and_equal_runs_no_difference():
    assert describe([3.0])["sd"] is describe([3.0])["mean_low"] is None
    assert interquartile_mean([3.0]) == 3
    figures = compare([500] * 10, [500] * 10)
    assert (figures["p"], figures["improvement"]) == (1, 0.5)


def test_the_interval_of_a_mean_of_few_runs_covers_the_truth():
    samples = np.random.default_rng(3).normal(size=(300, 6))
    covered = [each["mean_low"] < 0 < each["mean_high"] for each in map(describe, samples)]
    assert np.mean(covered) > 0.9
