import json
import pickle
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai.core.seeds import seeded
from deap_xai.mage import Graph, mutate_constant, mutate_node, parse_graph, step_function
from tests.mage.samples import NUMBERS, SCHEMA, SMALL, frames_for, graph_for

seeds = st.integers(0, 10**6)


def assert_type_correct(graph):
    """Every gene, active or not, reads earlier columns, and its leading links fit a signature."""
    genome, width = graph.genome, len(graph.genome.types)
    for address, (name, links) in enumerate(genome.genes):
        function, types = graph.schema.functions[name], []
        for link in links:
            if isinstance(link, int):
                assert link // width < address // width
                types.append(graph.schema.functions[genome.genes[link][0]].result)
            else:
                types.append(graph.schema.inputs.get(link) or {float: "scalar"}.get(type(link)))
        assert function.result == genome.types[address % width]
        assert any(list(each) == types[: len(each)] for each in function.signatures)


def test_the_layout_is_the_papers():
    genome = graph_for(0).genome
    assert sum(1 + 2 * len(links) for _, links in genome.genes) == 2100
    assert [address // 3 for address in genome.outputs] == [99, 98, 97]
    assert {genome.type_of(address) for address in genome.outputs} == {"scalar"}


@settings(max_examples=30)
@given(
    seeds,
    st.sampled_from([SCHEMA, SMALL, NUMBERS]),
    st.sampled_from([mutate_node, mutate_constant]),
)
def test_a_mutation_changes_one_active_node_and_nothing_else(seed, schema, mutate):
    graph = graph_for(seed, schema)
    assert_type_correct(graph)
    with seeded(seed):
        for _ in range(30):
            parent, text = graph, str(graph)
            parent.fitness.values = (1.0,)
            (graph,) = mutate(deepcopy(parent))
            pairs = enumerate(zip(parent.genome.genes, graph.genome.genes, strict=True))
            # By text, as the address 10 equals the constant 10.0.
            (changed,) = [address for address, (old, new) in pairs if repr(old) != repr(new)]
            assert changed in parent.genome.active
            assert graph.genome.outputs == parent.genome.outputs
            assert str(graph) != text == str(parent) and graph != parent
            assert parent.fitness.valid and not graph.fitness.valid
    assert_type_correct(graph)


def test_ten_thousand_mutations_leave_a_graph_that_runs():
    graph, frames = graph_for(1, SMALL), frames_for(1)
    with seeded(1):
        for count in range(10_000):
            mutate_node(graph)
            if count % 100 == 0:
                assert_type_correct(graph)
                assert step_function(graph)(*frames) in range(3)
    assert len(graph.genome.genes) == 75


def test_tuning_moves_only_a_constant():
    graph = parse_graph("y = multiply(x, 2)\naction = argmax(left=y, right=v)", NUMBERS)
    with seeded(0):
        tuned = [mutate_constant(deepcopy(graph))[0].nodes for _ in range(50)]
    assert {(node.name, node.function, node.arguments[0]) for (node,) in tuned} == {
        ("y", "multiply", "x")
    }
    weights = {node.arguments[1] for (node,) in tuned}
    assert len(weights) > 30 and 2 not in weights and min(weights) < 2 < max(weights)


@pytest.mark.parametrize(
    "text",
    [
        "ball = brightest_row(erode(frame4))\naction = argmax(noop=ball, up=ball, down=3)",
        "action = argmax(noop=1, up=2, down=3)",
    ],
)
def test_a_loaded_graph_seeds_a_search(text):
    graph, narrow = parse_graph(text, SCHEMA), SMALL.replace(library=["add", "mean_grey", "invert"])
    with seeded(0):
        for _ in range(60):
            before = graph.key
            assert mutate_node(graph, narrow)[0].key != before
    assert_type_correct(graph)
    assert len(set(graph.outputs)) == 3 and all(isinstance(each, str) for each in graph.outputs)
    assert {node.function for node in graph.nodes} <= {*narrow.library, "brightest_row", "erode"}


@given(seeds)
def test_checkpoints_and_pickles_keep_the_inactive_genes(seed):
    graph = graph_for(seed, SMALL)
    copies = [
        Graph.restore(SMALL, json.loads(json.dumps(graph.dump()))),
        pickle.loads(pickle.dumps(graph)),
    ]
    futures = set()
    for each in (graph, *copies):
        with seeded(seed):
            futures.add(tuple(str(mutate_node(each)[0]) for _ in range(5)))
    assert len(futures) == 1
