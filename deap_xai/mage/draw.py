"""A graph in the forms that graph tools read."""

import json
from typing import TYPE_CHECKING

from deap_xai.mage.genome import Node
from deap_xai.mage.graph import Graph, argument_text

if TYPE_CHECKING:
    import networkx

_SHAPES = {"input": "plaintext", "node": "box", "action": "ellipse"}


def to_networkx(graph: Graph) -> "networkx.MultiDiGraph":
    """The data flow, from the inputs that are read to one vertex `action:NAME` for each output.

    Vertices have a `role` (input, node or action), a `type` and a `label` that shows constants.
    Each edge's key is the position of the argument that it feeds.
    """
    import networkx

    flow = networkx.MultiDiGraph()
    actions = [
        Node(f"action:{action}", action, (output,), "action")
        for action, output in zip(graph.output_names, graph.outputs, strict=True)
    ]
    for role, nodes in (("node", graph.nodes), ("action", actions)):
        for node in nodes:
            shown = ("_" if isinstance(a, str) else argument_text(a) for a in node.arguments)
            label = f"{node.function}({', '.join(shown)})"
            flow.add_node(node.name, role=role, type=node.type, label=label)
            for position, source in enumerate(node.arguments):
                if source in graph.schema.inputs:
                    kind = graph.schema.inputs[str(source)]
                    flow.add_node(source, role="input", type=kind, label=source)
                if isinstance(source, str):
                    flow.add_edge(source, node.name, key=position)
    return flow


def to_dot(graph: Graph) -> str:
    """The data flow in Graphviz's DOT language."""
    flow = to_networkx(graph)
    lines = ["rankdir=LR"]
    for name, vertex in flow.nodes(data=True):
        label = f"{name}\n{vertex['label']}" if vertex["role"] == "node" else vertex["label"]
        lines.append(f"{_quoted(name)} [label={_quoted(label)}, shape={_SHAPES[vertex['role']]}]")
    for source, target, position in flow.edges(keys=True):
        order = f" [label={position + 1}]" if flow.in_degree(target) > 1 else ""
        lines.append(f"{_quoted(source)} -> {_quoted(target)}{order}")
    return "digraph policy {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
