import random

import multiprocess
import numpy as np
import pytest
from deap import algorithms, base, tools

import deap_xai
from deap_xai import UserError
from deap_xai.mage import Function, Image, mutate_node, parse_graph, random_graph
from deap_xai.tasks.atari.games import find_game, games
from deap_xai.tasks.policy import ZOO
from tests import plain_mage


def published(game):
    return deap_xai.load_policy(ZOO / f"{game}-delatorre2025.policy")


@pytest.mark.parametrize(
    ("game", "scores"),
    [
        ("pong", {1: 21, 7: -21}),
        ("bowling", {1: 223, 2: 210, 3: 183, 7: 200}),
        ("freeway", {1: 23}),
    ],
)
def test_the_published_policies_score_as_measured_from_the_papers_figures(game, scores):
    policy = published(game)
    returns = policy.task.play(policy.program, list(scores)).measures["return"]
    assert returns == pytest.approx(list(scores.values()), abs=2 if game == "freeway" else 0)


def test_traces_counters_and_the_plain_implementation_agree():
    policy = published("pong").with_options(max_frames=800, sticky=0.25)
    task, graph = policy.task, policy.program
    played, trace = task.play(graph, [3, 4, 3], counters=True), task.trace(graph, 3)
    assert played.fingerprints[0] == played.fingerprints[2] != played.fingerprints[1]
    assert played.counters["actions"][0] == np.bincount(trace.actions).tolist()
    assert (sum(trace.rewards), len(trace.states)) == tuple(
        each[0] for each in played.measures.values()
    )
    assert trace.states[0].shape == (4, 84, 84)
    assert task.act(graph, trace) == trace.actions
    assert [plain_mage.act(graph, state[:, 14:77]) for state in trace.states] == trace.actions


def test_games_are_found_by_any_spelling():
    assert len(games()) > 100 and "warlords" not in games()
    assert [find_game(name) for name in ("PONG", "SpaceInvaders", "pang")] == [
        "pong",
        "space_invaders",
        None,
    ]
    breakout = deap_xai.make_task("Breakout")
    assert (breakout.actions, breakout.options.sticky) == (("noop", "fire", "right", "left"), 0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crop": [50, 20, 0, 84]}, "rising pairs"),
        ({"sticky": 1.5}, "sticky"),
        ({"stiky": 0}, "did you mean 'sticky'"),
        ({"actions": ["noop", "up"]}, "unknown pong action 'up'"),
        ({"actions": ["noop", "noop"]}, "different names"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        deap_xai.make_task("pong", **options)


def test_a_graph_for_another_game_is_refused():
    with pytest.raises(UserError, match="this graph chooses from noop, up, down"):
        deap_xai.make_task("pong").play(published("freeway").program, [1])


def test_a_hand_built_toolbox_under_deap_and_a_pool_with_a_users_function():
    def lit_rows(image: Image) -> float:
        return (image.max(axis=1) > 200).sum()

    task = deap_xai.make_task("pong", max_frames=600)
    functions = [*task.schema.functions.values(), Function.of(lit_rows)]
    schema = task.schema.replace(
        functions=functions, library=["lit_rows", "brightest_row", "erode", "add"]
    )
    toolbox = base.Toolbox()
    toolbox.register("evaluate", deap_xai.Evaluator(task, episodes=1))
    toolbox.register("mutate", mutate_node)
    toolbox.register("select", tools.selTournament, tournsize=3)

    def evolved():
        random.seed(0)
        population = [random_graph(schema) for _ in range(4)]
        population, _ = algorithms.eaMuPlusLambda(population, toolbox, 4, 8, 0, 1, 2, verbose=False)
        return [(str(each), each.fitness.episodes) for each in population]

    alone = evolved()
    with multiprocess.get_context("spawn").Pool(2) as pool:
        toolbox.register("map", pool.map)
        assert evolved() == alone
    assert any("lit_rows" in text for text, _ in alone)
    assert parse_graph(alone[0][0], schema).size > 0
