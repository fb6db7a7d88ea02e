"""Weighted sums and joysticks: their text, their size and their play."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai import UserError
from deap_xai.mage import (
    Graph,
    Schema,
    mutate_constant,
    mutate_node,
    node_values,
    parse_graph,
    step_function,
)
from deap_xai.mage.joystick import joystick, pushes
from deap_xai.report.export_graph import graph_code

WORDS = itertools.product(["", "up", "down"], ["", "right", "left"], ["", "fire"])
ACTIONS = tuple("".join(words) or "noop" for words in WORDS)
SCHEMA = Schema({"x": float, "y": float}, ACTIONS, columns=12)
TEXT = """\
up = 2 * x - 0.5 * y + 3
right = -1.5 * up
action = joystick(up=up, right=right, fire=y)"""
numbers = st.floats(-50, 50).map(lambda number: round(number, 2))


@settings(derandomize=True, deadline=None)
@given(numbers, numbers, numbers)
def test_the_stick_moves_past_one_and_fires_past_zero(up, right, fire):
    name = "up" * (up > 1) + "down" * (up < -1) + "right" * (right > 1) + "left" * (right < -1)
    expected = name + "fire" * (fire > 0) or "noop"
    assert ACTIONS[joystick(pushes(ACTIONS), up, right, fire)] == expected


def test_of_two_pushes_that_a_game_cannot_combine_the_firmer_wins():
    moves = pushes(("noop", "fire", "right", "left"))
    assert [joystick(moves, right=-3, fire=fire) for fire in (1.9, 2.1)] == [3, 1]


def test_each_term_counts_towards_the_size():
    graph = parse_graph(TEXT, SCHEMA)
    assert (str(graph), graph.size) == (TEXT, 4)
    assert Graph.restore(SCHEMA, graph.dump()) == graph


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(numbers, min_size=2, max_size=14), numbers, numbers)
def test_a_sum_prints_runs_and_exports_as_its_arithmetic(weights, x, y):
    *weights, constant = weights
    terms = " + ".join(f"{w} * {name}" for w, name in zip(weights, itertools.cycle("xy")))
    text = f"total = {terms} + {constant}\naction = joystick(up=total, right=x, fire=0)"
    graph = parse_graph(text, SCHEMA)
    assert parse_graph(str(graph), SCHEMA) == graph
    total = eval(f"{terms} + {constant}")
    assert node_values(graph, [x, y])["total"] == total
    exec(
        graph_code(graph, {"x": "observation[0]", "y": "observation[1]"}, [*range(18)]), code := {}
    )
    assert step_function(graph)(x, y) == code["act"]([x, y]) == joystick(pushes(ACTIONS), total, x)


def test_sums_as_people_type_them():
    typed = parse_graph("action = joystick(up=3 - y + x, right=-x + y * 2, fire=0)", SCHEMA)
    values = node_values(typed, [5.0, 7.0])
    assert [values[output] for output in typed.outputs[:2]] == [1, 9]
    assert parse_graph(str(typed), SCHEMA) == typed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("action = joystick(up=x)", "list every axis"),
        ("action = joystick(upp=x, right=0, fire=0)", "did you mean 'up'"),
        ("a = x / 2\n" + TEXT, "an argument is a name"),
        ("a = 1 + x + 2\n" + TEXT, "one constant at most"),
        ("a = 2 * (1, 1) + 3\n" + TEXT, "must be numbers"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_graph(text, SCHEMA)


def test_only_a_joysticks_actions_suit_a_joystick():
    with pytest.raises(UserError, match="no action 'brake'"):
        parse_graph("action = joystick(up=x)", Schema({"x": float}, ["noop", "brake"]))


def test_mages_mutators_keep_a_joystick_graph_valid():
    random.seed(0)
    for _ in range(20):
        graph = parse_graph(TEXT, SCHEMA)
        for _ in range(10):
            random.choice([mutate_node, mutate_constant])(graph)
            assert graph.joystick and parse_graph(str(graph), SCHEMA) == graph
            assert 0 <= step_function(graph)(1.0, 2.0) < 18
