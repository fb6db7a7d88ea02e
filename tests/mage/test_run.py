import math
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deap_xai.core.episodes import Episodes
from deap_xai.core.seeds import seeded
from deap_xai.mage import (
    Function,
    Image,
    argmax,
    entropy_bonus,
    mutate_node,
    node_values,
    outputs_varying,
    parse_graph,
    step_function,
)
from deap_xai.mage.entropy import entropies, readings
from deap_xai.mage.memory import NodeMemory
from tests import plain_mage
from tests.mage.samples import FRAMES, SCHEMA, SMALL, frames_for, graph_for

seeds = st.integers(0, 10**6)


@given(st.lists(st.sampled_from([0.0, 1.0, -1.0, math.nan, math.inf]), min_size=1, max_size=5))
def test_argmax_is_numpys(outputs):
    assert argmax(*outputs) == np.argmax(outputs)


def test_graphs_act_as_the_plain_implementation_does():
    for seed in range(40):
        graph, frames = graph_for(seed), frames_for(seed)
        assert step_function(graph)(*frames) == plain_mage.act(graph, frames)


@settings(max_examples=25)
@given(seeds, st.integers(0, 3))
def test_varying_one_frame_equals_running_it_all(seed, index):
    graph, frames = graph_for(seed), frames_for(seed)
    outputs = outputs_varying(graph, frames, FRAMES[index])
    for frames[index] in frames_for(seed + 1):
        values = node_values(graph, frames)
        np.testing.assert_equal(outputs(frames[index]), [values[each] for each in graph.outputs])


@settings(max_examples=20)
@given(seeds, st.sampled_from([0, 30_000, 10**9]))
def test_memory_changes_no_value(seed, capacity):
    memory, graph, film = NodeMemory(capacity), graph_for(seed, SMALL), frames_for(seed, 5)
    with seeded(seed):
        for _ in range(12):
            (graph,) = mutate_node(deepcopy(graph))
            watch = [*graph.outputs, *readings(graph)]
            remembering, plain = memory.step_function(graph, watch), step_function(graph, watch)
            for ids in np.random.randint(5, size=(10, 4)).tolist():
                frames = [film[each] for each in ids]
                np.testing.assert_equal(remembering(*ids, *frames), plain(*frames))
                memory.trim()
                assert memory.size <= max(capacity, 400 * graph.size) + 400 * graph.size


def test_a_node_is_computed_once_whichever_frame_or_graph_asks():
    calls = []

    def counted(image: Image) -> Image:
        calls.append(image)
        return image

    schema = SCHEMA.replace(functions=[*SCHEMA.functions.values(), Function.of(counted)])
    memory, film = NodeMemory(10**9), frames_for(0, 20)
    for reading in ("mean_grey", "grey_count"):
        old, new = (f"{reading}(counted(frame{age}))" for age in (1, 4))
        step = memory.step_function(
            parse_graph(f"action = argmax(noop={old}, up={new}, down=0)", schema)
        )
        for start in range(17):
            step(*range(start, start + 4), *film[start : start + 4])
    assert len(calls) == 20


def test_entropies_are_those_of_fifty_bins():
    spread = np.random.default_rng(0).normal(size=300)
    rows = [
        (value, 7.0, index % 2, math.nan if index == 5 else index)
        for index, value in enumerate(spread)
    ]
    expected = [stats.entropy(np.histogram(spread, 50)[0]), 0, math.log(2), 0]
    assert entropies(rows) == pytest.approx(expected)
    assert entropies([(), ()]) == []


def test_the_bonus_counts_paths_and_is_capped():
    text = "a = mean_grey(frame1)\naction = argmax(noop=add(a, a), up=a, down=grey_count(frame2))"
    episodes = Episodes([1, 2], {}, [], {"reading_entropies": [[0.4, 0.8], [3.0, 3.0]]})
    assert entropy_bonus(parse_graph(text, SCHEMA), episodes) == pytest.approx((0.5 + 0.99) / 2)
