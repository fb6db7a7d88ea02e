"""A joystick graph as weighted terms, the form in which it is varied and taught."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from deap_xai.mage import Graph, Node, Schema
from deap_xai.mage.genome import Argument, upstream
from deap_xai.mage.joystick import axes
from deap_xai.mage.sums import SUM, is_plain_sum, sum_size
from deap_xai.search.objects.naming import Namer

Term: TypeAlias = Any
"""An input's name, a constant, or a call: a tuple of a function's name and its terms."""
Key: TypeAlias = tuple[str, Term]
"""An axis and a term. The term `ONE` carries the axis's constant."""
Formula: TypeAlias = dict[Key, float]
ONE = 1.0


def is_call(term: Term) -> bool:
    return isinstance(term, tuple) and isinstance(term[0], str)


def calls(terms: Iterable[Term]) -> list[Term]:
    """Each call within `terms` once, after those that it reads."""
    return upstream(filter(is_call, terms), lambda call: list(filter(is_call, call[1:])))


def size_of(keys: Iterable[Key]) -> int:
    """At least the size of a graph with these terms."""
    terms = [term for _, term in keys]
    return len(terms) + sum(
        sum_size(call[1:]) if call[0] == SUM.name else 1 for call in calls(terms)
    )


def to_formula(graph: Graph) -> Formula:
    """The terms of each axis. An output that is not a weighted sum is a single term."""
    terms: dict[Argument, Term] = {}
    for node in graph.nodes:
        terms[node.name] = (node.function, *(terms.get(each, each) for each in node.arguments))
    formula: Formula = {}
    for axis, output in zip(graph.output_names, graph.outputs, strict=True):
        term = terms.get(output, output)
        if is_call(term) and is_plain_sum(term[0], term[1:]):
            parts = term[1:]
        else:
            parts = (term,) if isinstance(term, float) else (1.0, term, 0.0)
        formula[axis, ONE] = parts[-1]
        for weight, each in zip(parts[::2], parts[1::2], strict=False):
            formula[axis, each] = formula.get((axis, each), 0.0) + weight
    return formula


def to_graph(formula: Formula, schema: Schema) -> Graph:
    """The graph of `formula`, with its weights rounded and its nodes named for what they hold."""
    namer, nodes, outputs = Namer(schema), [], []
    for call in calls(term for _, term in formula):
        arguments = tuple(map(namer.argument, call[1:]))
        nodes.append(Node(namer.name(call), call[0], arguments, ""))
    for axis in axes(schema.actions):
        weights = {t: rounded(w) for (on, t), w in formula.items() if on == axis and w}
        constant = weights.pop(ONE, 0.0)
        parts = [part for term, w in weights.items() for part in (w, namer.argument(term))]
        if parts:
            nodes.append(Node(axis, SUM.name, (*parts, constant), ""))
        outputs.append(axis if parts else constant)
    return Graph.from_nodes(schema, nodes, outputs, joystick=True)


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}") + 0.0
