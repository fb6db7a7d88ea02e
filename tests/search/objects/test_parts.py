"""The parts of the search on objects that need no emulator."""

import numpy as np
import pytest

from deap_xai.search.objects.critic import Critic, advantages
from deap_xai.search.objects.formulas import ONE
from deap_xai.search.objects.regrowth import SHARPNESS, graph_size, regrown
from deap_xai.search.objects.schedule import CLIMB, COURSE, Round, next_round


def test_advantages_are_discounted_sums_of_surprises_within_an_episode():
    rng = np.random.default_rng(0)
    rewards, worth = rng.normal(size=(2, 9))
    ends = np.isin(np.arange(9), [3, 8])
    errors = rewards + 0.9 * np.where(ends, 0, np.roll(worth, -1)) - worth
    expected = [
        sum(0.45 ** (later - step) * errors[later] for later in range(step, 4 if step < 4 else 9))
        for step in range(9)
    ]
    assert advantages(rewards, ends, worth, 0.9, 0.5) == pytest.approx(expected)


def test_the_critic_fits_what_no_straight_line_can():
    rng = np.random.default_rng(0)
    critic = Critic((), rng)
    seen = np.zeros((3000, len(critic.weights[0])), np.float32)
    seen[:, :2] = rng.uniform(-1, 1, (3000, 2))
    worth = seen[:, 0] * seen[:, 1]
    for _ in range(25):
        critic.fit(seen, worth)
    assert np.var(critic(seen) - worth) < 0.02 * np.var(worth)


def offered(count):
    keys = [SHARPNESS, ("up", ONE), *(("up", ("row", f"place{n}")) for n in range(count))]
    rng = np.random.default_rng(1)
    return keys, rng.normal(size=(len(keys), 4000)), rng.normal(size=4000)


def test_regrowth_finds_the_terms_that_matter_and_no_others():
    keys, slopes, noise = offered(100)
    formula = dict.fromkeys(keys[:2], 0.5)
    assert regrown(formula, keys, slopes, noise, 10, 30) == pytest.approx(formula)
    gains = noise + 0.2 * slopes[17] - 0.1 * slopes[60]
    grown = regrown(formula, keys, slopes, gains, 10, 30)
    assert grown == pytest.approx(formula | {keys[17]: 0, keys[60]: 0}, abs=1e-3)


def test_a_newcomer_displaces_the_term_that_is_least_missed():
    keys, slopes, noise = offered(20)
    formula = dict(zip(keys, [1, 1, 2, 0.01, 3], strict=False))
    grown = regrown(formula, keys, slopes, noise + slopes[9], 20, graph_size(list(formula)))
    assert grown.keys() == formula.keys() - {keys[3]} | {keys[9]}


@pytest.mark.parametrize(
    ("past", "expected"),
    [
        ([(CLIMB, 1, 5)], Round(COURSE)),
        ([(CLIMB, 5, -19), (COURSE, 9, -2)], Round(COURSE)),
        ([(CLIMB, 1, -19), (COURSE, 99, 8)], Round(CLIMB)),
        ([(CLIMB, 5, 26), (COURSE, 9, 24)], Round(COURSE)),
        ([(CLIMB, 5, 150), (COURSE, 9, 30)], Round(CLIMB)),
        ([(CLIMB, 5, 150), (COURSE, 9, 30), (CLIMB, 5, 170)], Round(CLIMB, 1, 2)),
        ([(CLIMB, 5, 150), (COURSE, 1, 30), (CLIMB, 50, 170)], Round(COURSE)),
    ],
)
def test_the_kind_of_round_that_does_best_goes_on(past, expected):
    rounds = [Round(kind, effort=effort) for kind, effort, _ in past]
    scores = [score for *_, score in past]
    assert next_round(rounds, scores, teaches=True) == expected
    assert next_round(rounds[:1], scores[:1], teaches=False) == Round(CLIMB)
