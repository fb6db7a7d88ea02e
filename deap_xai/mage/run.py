"""Runs a graph on given inputs, which come in the order of `schema.inputs`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from deap_xai.core.errors import UserError, unknown
from deap_xai.mage.genome import Argument, Node
from deap_xai.mage.graph import Graph
from deap_xai.mage.joystick import joystick, pushes
from deap_xai.mage.sums import is_plain_sum, sum_text


def argmax(*outputs: float) -> int:
    """The index of the greatest output. The first wins a tie, and NaN beats every number."""
    best = 0
    for index, output in enumerate(outputs):
        if output > outputs[best]:
            best = index
        elif output != output:
            return index
    return best


def chooser(graph: Graph) -> Callable[..., int]:
    """The function from the graph's outputs to the index of its action."""
    if not graph.joystick:
        return argmax
    names, moves = graph.output_names, pushes(graph.schema.actions)
    return lambda *outputs: joystick(moves, **dict(zip(names, outputs, strict=True)))


class Script:
    """Python code for a graph. Only names made here enter the code; all else is in `scope`."""

    def __init__(self, graph: Graph) -> None:
        self.functions = graph.schema.functions
        self.scope: dict[str, Any] = {"argmax": argmax, "joystick": joystick}
        names = [*graph.schema.inputs, *(node.name for node in graph.nodes)]
        self.variables = {name: f"v{index}" for index, name in enumerate(names)}

    def bind(self, value: Any) -> str:
        """A name for `value`."""
        name = f"c{len(self.scope)}"
        self.scope[name] = value
        return name

    def listed(self, arguments: Iterable[Argument]) -> str:
        """Code for `arguments`, with a comma after each."""
        return "".join(f"{self.code(each)}, " for each in arguments)

    def code(self, argument: Argument) -> str:
        return self.variables[argument] if isinstance(argument, str) else self.bind(argument)

    def action(self, graph: Graph) -> str:
        """Code for the index of the chosen action."""
        if not graph.joystick:
            return f"argmax({self.listed(graph.outputs)})"
        outputs = zip(graph.output_names, map(self.code, graph.outputs), strict=True)
        moves = self.bind(pushes(graph.schema.actions))
        return f"joystick({moves}, {', '.join(map('='.join, outputs))})"

    def call(self, node: Node) -> str:
        if is_plain_sum(node.function, node.arguments):
            return sum_text(node.arguments, self.code)
        return f"{self.bind(self.functions[node.function].call)}({self.listed(node.arguments)})"

    def assignments(self, nodes: Iterable[Node]) -> list[str]:
        return [f"{self.variables[node.name]} = {self.call(node)}" for node in nodes]

    def function(self, parameters: str, lines: Sequence[str]) -> Callable[..., Any]:
        exec("\n    ".join([f"def step({parameters}):", *lines]), self.scope)
        return self.scope.pop("step")  # Left there, it would tie the scope in a cycle.


def step_function(graph: Graph, watch: Sequence[str] | None = None) -> Callable[..., Any]:
    """A fast `step(*inputs)` that gives the index of the chosen action.

    With `watch`, it gives that index and a tuple of the values of the nodes so named.
    """
    script = Script(graph)
    result = script.action(graph)
    if watch is not None:
        result += f", ({script.listed(watch)})"
    lines = [*script.assignments(graph.nodes), f"return {result}"]
    return script.function(script.listed(graph.schema.inputs), lines)


def outputs_function(graph: Graph) -> Callable[..., tuple[float, ...]]:
    """A fast function from the inputs to the outputs."""
    script = Script(graph)
    lines = [*script.assignments(graph.nodes), f"return ({script.listed(graph.outputs)})"]
    return script.function(script.listed(graph.schema.inputs), lines)


def node_values(graph: Graph, inputs: Sequence[Any]) -> dict[str, Any]:
    """The value of every input and active node, by name."""
    values = dict(zip(graph.schema.inputs, inputs, strict=True))
    for node in graph.nodes:
        arguments = (values[each] if isinstance(each, str) else each for each in node.arguments)
        values[node.name] = graph.schema.functions[node.function].call(*arguments)
    return values


def outputs_varying(
    graph: Graph, inputs: Sequence[Any], name: str
) -> Callable[[Any], tuple[float, ...]]:
    """The outputs as a function of the input or node called `name`, with all else as in `inputs`.

    Nodes that do not depend on it are computed once, here.
    """
    script = Script(graph)
    if name not in script.variables:
        raise UserError(unknown("input or node", name, script.variables))
    for each, value in node_values(graph, inputs).items():
        script.scope[script.variables[each]] = value
    affected, nodes = {name}, []
    for node in graph.nodes:
        if affected.intersection(node.arguments):
            affected.add(node.name)
            nodes.append(node)
    lines = [*script.assignments(nodes), f"return ({script.listed(graph.outputs)})"]
    return script.function(script.variables[name], lines)
