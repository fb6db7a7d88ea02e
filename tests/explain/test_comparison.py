import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai import Policy, UserError, compare, load_policy, make_task
from deap_xai.explain.behaviour import agreement
from deap_xai.explain.normal_forms import normal_form, renamed
from deap_xai.explain.profiles import DISTANCES
from tests.explain.samples import policy, pong, rules
from tests.rule_samples import arbitrary, grown

TASK = make_task("2048")
LEAN = ("pole_angle > 0", "push_right")


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([grown, arbitrary]), st.sampled_from(TASK.symmetries))
def test_a_policy_and_its_rotations_have_distance_zero(seed, make, turn):
    program = make(TASK, seed)
    result = compare(Policy(TASK, program), Policy(TASK, renamed(program, turn)), 3, workers=1)
    assert [result[name] for name in DISTANCES] == [0] * len(DISTANCES)
    assert (result["move_agreement"], result["first_difference"]) == (1, None)


def test_the_normal_form_is_rotated_pruned_and_literalised():
    given = rules(("merges < 0", "left"), ("0 < merges(up) + 1", "up"), default="right")
    expected = rules(("merges(down) + 1 > 0", "down"), default="left")
    normal = normal_form(TASK, given.program, range(5))
    assert normal.program == expected.program
    assert normal.renaming == {"up": "down", "right": "left", "down": "up", "left": "right"}


def test_as_written_a_rotation_differs():
    first = load_policy("zoo:2048-berger2024")
    second = Policy(first.task, renamed(first.program, TASK.symmetries[0]))
    result = compare(first, second, 3, normalise=False, workers=1)
    assert result["nted"] > 0.1
    assert result["state_agreement"] < 0.5


def test_agreement_of_a_known_pattern():
    matches = np.ones(20, bool)
    matches[[4, 17]] = False
    found = agreement([matches])
    assert found["state_agreement"] == 0.9
    # The starts are steps 0 and 1, 9 and 10, and 16 and 17.
    shares = [(4 / 20 + 3 / 19) / 2, (8 / 11 + 7 / 10) / 2, (1 / 4 + 0) / 2]
    assert [phase["moves"] for phase in found["phases"].values()] == [3.5, 7.5, 0.5]
    assert [phase["share"] for phase in found["phases"].values()] == pytest.approx(shares)
    assert found["move_agreement"] == pytest.approx(np.mean(shares))


def test_the_first_difference_is_where_real_games_part():
    first = rules(LEAN, default="push_left", task="CartPole-v1")
    second = rules(
        ("pole_angle > 0.06", "push_left"), LEAN, default="push_left", task="CartPole-v1"
    )
    result = json.loads(json.dumps(compare(first, second, 4, workers=1)))
    found = result["first_difference"]
    games = [each.task.trace(each.program, found["seed"]) for each in (first, second)]
    assert games[0].actions[: found["step"]] == games[1].actions[: found["step"]]
    assert [first.task.actions[game.actions[found["step"]]] for game in games] == found["actions"]
    assert found["actions"] == ["push_right", "push_left"]
    assert found["state"][2] > 0.06
    scores = [
        each.task.play(each.program, range(1, 5)).means()["return"] for each in (first, second)
    ]
    assert result["score_difference"]["mean"] == pytest.approx(scores[0] - scores[1])


def test_a_rule_list_and_a_graph_are_compared():
    listed = rules(LEAN, default="push_left", task="CartPole-v1")
    graph = policy("action = argmax(push_left=0, push_right=pole_angle)", "CartPole-v1")
    result = compare(listed, graph, 3, workers=1)
    assert (result["move_agreement"], result["move_entropy_distance"]) == (1, 0)
    assert result["nted"] > 0.2


def test_graphs_with_different_action_sets_are_matched():
    first = pong(outputs=(0, 0, 1), max_frames=200)
    second = policy(
        "action = argmax(leftfire=1, noop=0)", "pong", max_frames=200, actions=["leftfire", "noop"]
    )
    result = compare(first, second, 1, workers=1)
    assert (result["move_agreement"], result["differing_options"]) == (1, ["actions"])
    assert result["literal_distance"] is None


def test_policies_for_two_tasks_are_refused():
    with pytest.raises(UserError, match="2048 and CartPole-v1"):
        compare(rules(), rules(default="push_left", task="CartPole-v1"))


def test_actions_that_are_only_named_otherwise_agree():
    first = rules(LEAN, default="push_left", task="CartPole-v1")
    second = rules(("pole_angle > 0", "r"), default="l", task="CartPole-v1", actions=["l", "r"])
    result = compare(first, second, 2, workers=1)
    assert (result["move_agreement"], result["first_difference"]) == (1, None)


def test_nothing_is_rotated_against_a_policy_without_an_orientation():
    pair = [policy("action = best(score_gain(move))", stop_at=64), rules(default="left")]
    there, back = compare(*pair, 2, workers=1), compare(*pair[::-1], 2, workers=1)
    assert there["rotation"] == back["rotation"] == {}
    assert there["move_agreement"] == pytest.approx(back["move_agreement"])
