import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_xai.core.errors import UserError
from deap_xai.core.source import Source
from deap_xai.mage import Graph, parse_graph, step_function, to_dot, to_networkx
from tests.mage.samples import NUMBERS, SCHEMA, graph_for

ENDING = "\naction = argmax(noop=a, up=1, down=2)"


@given(st.integers(0, 10**6), st.sampled_from([SCHEMA.replace(columns=30), NUMBERS]))
def test_printing_then_parsing_gives_the_same_graph(seed, schema):
    graph = graph_for(seed, schema)
    for again in (
        parse_graph(str(graph), schema),
        Graph.from_nodes(schema, graph.nodes, graph.outputs),
    ):
        assert (again, str(again), again.nodes) == (graph, str(graph), graph.nodes)
    assert graph.size == len(str(graph).splitlines()) - 1


@given(st.floats(allow_infinity=False, min_value=-1e308, max_value=1e308))
def test_any_constant_survives(value):
    graph = parse_graph(f"a = same({value!r}){ENDING}", SCHEMA)
    assert graph.nodes[0].arguments == (value,)
    assert parse_graph(str(graph), SCHEMA) == graph


def test_names_layout_and_unused_lines_are_not_the_program():
    text = "unused = one()\ngap = row_gap(brightest(frame4), (3, -4))  # far\n"
    text += "action = argmax(noop=gap, up=nan, down=-2)"
    graph = parse_graph(text, SCHEMA)
    assert str(graph).splitlines() == [
        "point1 = brightest(frame4)",
        "gap = row_gap(point1, (3, -4))",
        "action = argmax(noop=gap, up=nan, down=-2)",
    ]
    assert graph == parse_graph(
        text.replace("gap =", "point1 =").replace("=gap", "=point1"), SCHEMA
    )
    assert graph != parse_graph(text.replace("frame4", "frame3"), SCHEMA)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a = mean_gray(frame1)" + ENDING,
            "f:1: unknown function 'mean_gray'; did you mean 'mean_grey'.*--import",
        ),
        ("a = reduce_mean(frame1)" + ENDING, "the paper's name; here it is called mean_grey"),
        ("a = one()\nb = erode(frame5)" + ENDING, "f:2: unknown name 'frame5'"),
        ("a = erode(3)" + ENDING, r"erode takes \(image, scalar\) or \(image\), not \(scalar\)"),
        (
            "a = erode(frame1)" + ENDING,
            "f:2: the output for noop must be of type scalar, not image",
        ),
        ("a = one()\na = pi()" + ENDING, "f:2: a already has a value"),
        ("a = same(a)" + ENDING, "unknown name 'a'"),
        ("a = same(1e999)" + ENDING, "too large"),
        ("a = same([1, 2])" + ENDING, "an argument is"),
        ("a = row_gap((1.5, 2), (1, 2))" + ENDING, "two whole numbers"),
        ("a = __import__('os').getcwd()" + ENDING, "by its name"),
        ("import os" + ENDING, "each line of a graph"),
        ("action = argmax(up=1, noop=1, down=2)", "in this order"),
        ("action = argmax(noop=1, upp=1, down=2)", "did you mean 'up'"),
        ("a = one()", "a graph ends with"),
        ("".join(f"a{i} = one()\n" for i in range(2001)) + ENDING, "at most 2,000 nodes"),
    ],
    ids=range(16),
)
def test_mistakes_are_named_with_their_line(text, message):
    with pytest.raises(UserError, match=message):
        parse_graph(Source.parse(text, "f"), SCHEMA)


def test_a_chain_of_a_thousand_nodes():
    lines = ["n0 = same(x)", *(f"n{i} = add(n{i - 1}, 0.5)" for i in range(1, 1000))]
    text = "\n".join([*lines, "action = argmax(left=n999, right=v)"])
    graph = parse_graph(text, NUMBERS)
    assert (graph.size, str(graph)) == (1000, text)
    assert [step_function(graph)(0.0, v) for v in (499.5, 499.6)] == [0, 1]


def test_the_data_flow():
    graph = parse_graph("b = erode(frame2, 5)\na = mean_grey(add_images(b, b))" + ENDING, SCHEMA)
    flow = to_networkx(graph)
    assert set(flow.edges(keys=True)) == {
        ("frame2", "b", 0),
        ("b", "image1", 0),
        ("b", "image1", 1),
        ("image1", "a", 0),
        ("a", "action:noop", 0),
    }
    assert flow.nodes["b"] == {"role": "node", "type": "image", "label": "erode(_, 5)"}
    assert flow.nodes["action:down"]["label"] == "down(2)"
    dot = to_dot(graph)
    assert '"b" [label="b\\nerode(_, 5)", shape=box];' in dot and dot.count("->") == 5
