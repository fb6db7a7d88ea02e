import json

import numpy as np
import pytest

from deap_xai import UserError, explain_policy
from deap_xai.core.episodes import Trace
from deap_xai.explain import nodes
from deap_xai.explain.nodes import frozen, usage
from deap_xai.explain.recording import Recording
from deap_xai.mage import Function, node_values, parse_graph
from tests.explain.samples import policy, pong, rules
from tests.mage.samples import NUMBERS


def test_node_entropy_and_freezing_on_known_states():
    made = pong("dim = same_image(frame4)", "grey = max_grey(dim)", outputs=(0.5, "grey", 0))
    states = [np.full((4, 84, 84), level, np.uint8) for level in (0, 0, 0, 0, 250, 250, 251, 255)]
    recording = Recording(made.task, [Trace(0, states, [0] * 4 + [1] * 4, [0] * 8)])
    used = usage(made.program, recording)
    assert used["dim"].entropy == 1.75
    assert used["grey"] == (1, 0)  # 250 to 255 share the last of the 50 bins.
    assert not used["dim"].typical.any()
    for node in made.program.nodes:
        assert sum(recording.changes(frozen(made.program, node, used[node.name].typical))) == 4


def test_a_graph_is_explained():
    made = policy(
        "grey = mean_grey(keep_rows(frame2, 1, 32))\n"
        "low = min_grey(black(frame1))\n"
        "action = argmax(noop=low, up=grey, down=0)",
        "freeway",
        sticky=0,
        max_frames=400,
    )
    result = json.loads(json.dumps(explain_policy(made, 1, workers=1), allow_nan=False))
    assert (result["actions"], result["move_entropy"]) == ({"noop": 0, "up": 1, "down": 0}, 0)
    nodes = {node["name"]: node for node in result["nodes"]}
    assert nodes["low"]["entropy"] == 0 < nodes["grey"]["entropy"]
    assert {(node["changed_share"], node["score_lost"]) for node in nodes.values()} == {(0, 0)}
    assert result["readable"]["frame2"] == {"share": 0.5, "rows": [1, 32], "columns": [1, 79]}
    assert result["readable"]["frame1"]["share"] == 0
    assert result["saliency"]["input"] == "frame2"


def test_freezing_loses_what_the_node_earned():
    lean = "lean = add(pole_angle, pole_velocity)\n"
    made = policy(lean + "action = argmax(push_left=0, push_right=lean)", "CartPole-v1")
    result = explain_policy(made, 3, workers=1)
    (node,) = result["nodes"]
    assert 8 <= result["held_out"]["mean"]["return"] - node["score_lost"] <= 11  # It just falls.
    assert node["changed_share"] == pytest.approx(0.5, abs=0.05)


def test_the_terms_of_a_formula_are_weighed():
    made = rules(default="best(empty_cells(move) + 5 * merges)")
    result = explain_policy(made, 5, workers=1)
    needed, idle = result["terms"]
    first_legal = rules(default="up")
    scores = [each.task.play(each.program, range(1, 6)).means() for each in (made, first_legal)]
    assert needed["score_lost"] == scores[0]["highest_tile"] - scores[1]["highest_tile"]
    assert needed["changed_share"] > 0
    assert (idle["changed_share"], idle["score_lost"]) == (0, 0)
    assert result["weighted_first_action_agreement"] == 1


def test_2048_is_explained_on_the_papers_fifty_games():
    result = explain_policy("zoo:2048-berger2024", workers=1)
    assert result["held_out"]["episodes"] == 50
    assert sum(result["entries"]) == pytest.approx(1)
    assert result["actions"]["up"] == 0
    assert [row["agreement"] for row in result["literals"]] == [1, 1, 1, 0, 1, 1]


def test_a_frame_is_refused_where_there_is_none():
    with pytest.raises(UserError, match="policies that see images"):
        explain_policy(rules(), frame=1)
    with pytest.raises(UserError, match="no frame 4"):
        explain_policy(pong(outputs=(0, 0, 0)), frame=4)


def test_freezing_leaves_a_users_function_called_frozen_alone():
    def frozen(value: float) -> float:
        return value + 1

    schema = NUMBERS.replace(functions=[Function.of(frozen)], library=None)
    graph = parse_graph("a = frozen(x)\nb = frozen(a)\naction = argmax(left=b, right=v)", schema)
    assert node_values(nodes.frozen(graph, graph.nodes[0], 5.0), [0.0, 0.0])["b"] == 6
