"""Smaller graphs: rewrites that are exact, and cuts that are to be tried on recorded games."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from deap_xai.mage.genome import Argument, Node
from deap_xai.mage.graph import Graph, argument_text, node_text
from deap_xai.mage.library import POINT, SCALAR
from deap_xai.mage.run import node_values
from deap_xai.mage.sums import is_plain_sum

Change = tuple[str, Graph]
SIZE_ONLY = ("pixel_count", "longer_side", "shorter_side", "white", "black")
"""Functions that read nothing of an image but its size."""
# For a function of two arguments: at which places which constant leaves the other as it is.
_NEUTRAL: dict[str, dict[int, Any]] = {
    "add": {0: 0, 1: 0},
    "subtract": {1: 0},
    "multiply": {0: 1, 1: 1},
    "divide": {1: 1},
    "safe_divide": {1: 1},
    "power": {1: 1},
    "brighten": {1: 0},
    "darken": {1: 0},
    "amplify": {1: 1},
    "gamma": {1: 1},
    "direction": {0: (0, 0)},
}
_WITH_ITSELF: dict[str, Argument] = {
    **dict.fromkeys(("is_greater", "is_less", "distance", "row_gap", "column_gap"), 0.0),
    **dict.fromkeys(("both_greater", "both_less", "either_greater", "either_less"), 0.0),
    **dict.fromkeys(("both_at_least", "both_at_most"), 1.0),
    "direction": (0, 0),
}


def constants(graph: Graph, inputs: Sequence[Any]) -> dict[str, Any]:
    """The nodes whose value is the same in every state. `inputs` may be any one state's."""
    values = node_values(graph, inputs)
    found: dict[str, Any] = {}
    for node in graph.nodes:
        names = (each for each in node.arguments if isinstance(each, str))
        if node.function in SIZE_ONLY or all(name in found for name in names):
            found[node.name] = values[node.name]
    return found


def rewrites(graph: Graph, inputs: Sequence[Any]) -> Iterator[Change]:
    """Single changes that alter no action in any state. `inputs` may be any one state's."""
    known, nodes = constants(graph, inputs), {node.name: node for node in graph.nodes}
    seen: dict[Any, str] = {}
    for node in graph.nodes:
        line = node_text(node)
        if node.name in known and _is_writable(node, known[node.name]):
            value = known[node.name]
            yield f"folded {line} to {argument_text(value)}", _replaced(graph, node, value)
        elif (same := _identity(node, nodes, graph)) is not None:
            yield f"{line} is always {argument_text(same)}", _replaced(graph, node, same)
        elif (twin := seen.setdefault((node.function, node.arguments), node.name)) != node.name:
            yield f"{line} repeats {twin}", _replaced(graph, node, twin)
    for index, output in enumerate(() if graph.joystick else graph.outputs):
        if isinstance(output, str) and any(map(_is_nan, graph.outputs[:index])):
            outputs = [*graph.outputs[:index], 0.0, *graph.outputs[index + 1 :]]
            change = f"{graph.schema.actions[index]} never wins, as an earlier output is NaN"
            yield change, Graph.from_nodes(graph.schema, graph.nodes, outputs)


def cuts(graph: Graph, node: Node, typical: Any) -> Iterator[Change]:
    """`graph` with `node` held at its `typical` value, or bypassed, or without one of its terms."""
    types = graph.schema.inputs | {each.name: each.type for each in graph.nodes}
    names = (each for each in node.arguments if isinstance(each, str))
    others: list[Argument] = [name for name in names if types[name] == node.type]
    if _is_writable(node, typical):
        short = [float(f"{typical:.2g}")] if node.type == SCALAR else []
        others = [*short, typical, *others]
    for other in dict.fromkeys(others):
        change = f"replaced {node_text(node)} with {argument_text(other)}"
        yield change, _replaced(graph, node, other)
    if is_plain_sum(node.function, node.arguments) and len(node.arguments) > 3:
        yield from _shorter_sums(graph, node)


def _shorter_sums(graph: Graph, node: Node) -> Iterator[Change]:
    *terms, constant = arguments = cast(Any, node.arguments)
    for index in range(0, len(terms), 2):
        weight, number = arguments[index : index + 2]
        folded = constant + weight * number if isinstance(number, float) else constant
        shorter = node._replace(arguments=(*terms[:index], *terms[index + 2 :], folded))
        nodes = [shorter if each.name == node.name else each for each in graph.nodes]
        change = f"dropped {argument_text(weight)} * {argument_text(number)} from {node.name}"
        yield change, Graph.from_nodes(graph.schema, nodes, graph.outputs, graph.joystick)


def _identity(node: Node, nodes: Mapping[str, Node], graph: Graph) -> Argument | None:
    """An argument or a constant that `node` always equals."""
    same: Argument | None = None
    match node.function, node.arguments:
        case "same" | "same_image", [only]:
            same = only
        case "invert", [str() as inner] if inner in nodes and nodes[inner].function == "invert":
            same = nodes[inner].arguments[0]
        case "choose" | "choose_image", [float() as test, first, second]:
            same = first if test > 0 else second
        case "choose" | "choose_image", [_, first, second] if first == second:
            same = first
        case function, [first, second] if first == second and function in _WITH_ITSELF:
            return _WITH_ITSELF[function]
        case function, [_, _] as pair if function in _NEUTRAL:
            neutral = _NEUTRAL[function].items()
            same = next((pair[1 - place] for place, n in neutral if pair[place] == n), None)
    if node.type != SCALAR:
        return same
    # Our functions clamp a number, which changes nothing only if one of them made it.
    if isinstance(same, str):
        return (
            same if same in nodes and graph.schema.functions[nodes[same].function].shipped else None
        )
    return None if isinstance(same, float) and abs(same) > 1000 else same


def _replaced(graph: Graph, node: Node, new: Argument) -> Graph:
    def swapped(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
        return tuple(new if each == node.name else each for each in arguments)

    nodes = [each._replace(arguments=swapped(each.arguments)) for each in graph.nodes]
    return Graph.from_nodes(graph.schema, nodes, swapped(graph.outputs), graph.joystick)


def _is_writable(node: Node, value: Any) -> bool:
    """Whether a policy file can hold `value` as a constant."""
    if node.type == POINT:
        return max(map(abs, value)) < 10**9
    return node.type == SCALAR and not math.isinf(value)


def _is_nan(argument: Argument) -> bool:
    return isinstance(argument, float) and math.isnan(argument)
