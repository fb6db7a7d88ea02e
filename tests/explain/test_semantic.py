from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_xai import UserError, make_task
from deap_xai.core.episodes import Episodes
from deap_xai.explain import semantic
from deap_xai.rules import Language, first_direction
from deap_xai.rules.model import Entry, RuleList
from tests.explain.samples import pong, rules
from tests.rule_samples import grown

FIGURE_4 = (
    ("score_gains(up, down) > score_gains(down, right)", "up"),
    ("can_move(down)", "right"),
    ("score_gain(right) > score_gain(left)", "right"),
)


def one_game(steps=10, score=100, **counters):
    measures = {"steps": [steps], "return": [score]}
    return Episodes([1], measures, [0], {name: [counts] for name, counts in counters.items()})


def test_the_papers_worked_example():
    program, table_1 = rules(*FIGURE_4).program, one_game(clause_moves=[4, 3, 3])
    assert semantic.weighted_first_action_agreement(program, table_1) == 0.7
    assert semantic.first_action_agreement(program, table_1) == 2


def test_the_papers_first_direction_mutation():
    before = rules(("score_gain(left) > score_gain(up)", "right"))
    after = rules(("score_gain(right) > score_gain(up)", "right"))
    game = one_game(clause_moves=[5])
    assert semantic.weighted_first_action_agreement(before.program, game) == 0
    assert first_direction(before.program, Language(before.task)) == (after.program,)
    assert semantic.weighted_first_action_agreement(before.program, game) == 0.5


@pytest.mark.parametrize(
    ("test", "sign"),
    [
        ("can_move(up)", 1),
        ("not can_move(up)", -1),
        ("not can_move(left)", 0),
        ("score_gain(left) < score_gain(up)", 1),
        ("not score_gain(left) > score_gain(up)", 1),
        ("score_gain(up) < score_gain(left)", 0),
        ("score_gain(up) != 4", -1),
        ("not score_gain(up) != 4", 1),
        ("empty_cells - score_gain(left) + 2 * merges(up) > 3", 1),
        ("largest_in_corner", 0),
    ],
)
def test_agreement_with_negation_and_sums(test, sign):
    program, game = rules((test, "up")).program, one_game(clause_moves=[4])
    assert semantic.weighted_first_action_agreement(program, game) == 0.4 * sign
    assert semantic.first_action_agreement(program, game) == abs(sign)


def test_a_formula_is_one_literal_that_agrees():
    program = rules(
        ("can_move(left)", "up"), default="best(merges(move) - roughness(move))"
    ).program
    game = one_game(clause_moves=[3], clause_rewards=[8], entries=[3, 7])
    assert semantic.weighted_first_action_agreement(program, game) == 0.7
    assert semantic.literals(program, game)[1][4:] == (1, 7, None, 0.7, None)


@pytest.mark.parametrize(
    ("counts", "bits"),
    [([8, 0, 0, 0], 0), ([2, 2, 2, 2], 2), ([4, 2, 2, 0], 1.5), ([6, 2], 2 - 0.75 * log2(3))],
)
def test_move_entropy(counts, bits):
    assert semantic.move_entropy(None, one_game(8, actions=counts)) == pytest.approx(bits)


def test_idle_entries_and_active_literals():
    program = rules(*FIGURE_4).program
    game = one_game(clause_moves=[0, 10, 4], clause_rewards=[0, 0, 0], entries=[0, 10, 0, 0])
    assert semantic.idle_entries(program, game) == 2
    assert semantic.active_literals(program, game) == 2


@given(st.integers(0, 10**6))
def test_literal_figures_follow_the_definition_on_real_games(seed):
    task = make_task("2048", illegal_move="ends_game")
    program = grown(task, seed)
    traces = [task.trace(program, each) for each in (1, 2)]
    played = np.concatenate([trace.actions for trace in traces])
    rewards = np.concatenate([trace.rewards for trace in traces])
    for row in semantic.literals(program, task.play(program, [1, 2], counters=True)):
        clauses, action = program.entries[row.entry]
        asker = RuleList([Entry((clauses[row.clause],), "up")], "down")
        holds = np.concatenate([task.act(asker, trace) for trace in traces]) == 0
        counted = holds & (played == task.actions.index(action))
        assert row.calls_per_game == counted.sum() / 2
        assert row.proportion_calls == counted.mean()
        assert row.mean_score_delta == (rewards[counted].mean() if counted.any() else None)
        earned = rewards[counted].sum() / rewards.sum() if rewards.any() else None
        assert row.proportion_score == earned


def test_literal_distance():
    assert semantic.literal_distance({"a": 0.5, "b": 0.25}, {"a": 0.25, "c": 0.25}) == 0.75
    assert semantic.literal_distance({}, {}) == 0


def test_errors_name_the_repair():
    policy = rules(*FIGURE_4)
    with pytest.raises(UserError, match="counters=True"):
        semantic.move_entropy(policy.program, policy.task.play(policy.program, [1]))
    with pytest.raises(UserError, match="rule lists"):
        semantic.first_action_agreement(pong(outputs=(0, 1, 2)).program, one_game(actions=[10]))
