"""A typed graph as a DEAP individual."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from deap_xai.core.errors import OWN_CODE, UserError, unknown
from deap_xai.core.individual import Individual
from deap_xai.mage.genome import Argument, Gene, Genome, Link, Node, constant_type, upstream
from deap_xai.mage.joystick import axes
from deap_xai.mage.library import SCALAR
from deap_xai.mage.schema import MAX_NODES, Schema, is_free_name
from deap_xai.mage.sums import is_plain_sum, sum_text


class Graph(Individual):
    """A MAGE program: typed nodes, and one output for each action, the greatest of which wins.

    A graph may instead have one output for each axis of a `joystick`.
    """

    def __init__(self, genome: Genome) -> None:
        super().__init__()
        self.genome = genome

    @classmethod
    def from_nodes(
        cls,
        schema: Schema,
        nodes: Iterable[Node],
        outputs: Sequence[Argument],
        joystick: bool = False,
    ) -> "Graph":
        """The graph with these nodes, each after those that it reads. Unused ones are dropped."""
        builder = Builder(schema, joystick)
        for node in nodes:
            builder.add(node.name, node.function, node.arguments)
        return builder.graph(outputs)

    @classmethod
    def restore(cls, schema: Schema, dumped: Mapping[str, Any]) -> "Graph":
        """The inverse of `dump`."""
        genes = tuple(gene and (gene[0], _links(gene[1])) for gene in dumped["genes"])
        for name in {gene[0] for gene in genes if gene} - schema.functions.keys():
            raise UserError(_unknown_function(name, schema))
        names = dict(map(tuple, dumped["names"]))
        types, outputs = tuple(dumped["types"]), _links(dumped["outputs"])
        drawn, joystick = dumped["drawn"], "joystick" in dumped
        return cls(Genome(schema, types, genes, outputs, names, drawn, joystick))

    @property
    def schema(self) -> Schema:
        return self.genome.schema

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The active nodes, each after those that it reads. Equal graphs list them alike."""
        return self.genome.program[0]

    @property
    def outputs(self) -> tuple[Argument, ...]:
        """What each of `output_names` reads."""
        return self.genome.program[1]

    @property
    def reads(self) -> set[Argument]:
        """Every argument of a node or an output."""
        return {*self.outputs, *(argument for node in self.nodes for argument in node.arguments)}

    @property
    def joystick(self) -> bool:
        """Whether the outputs move a joystick. If not, the greatest of them wins."""
        return self.genome.joystick

    @property
    def output_names(self) -> tuple[str, ...]:
        """The actions, or the joystick's axes."""
        return output_names(self.schema, self.joystick)

    @property
    def ending(self) -> str:
        """The name of the function that turns the outputs into an action."""
        return "joystick" if self.joystick else "argmax"

    @property
    def key(self) -> str:
        return self.genome.key

    @property
    def size(self) -> int:
        return self.genome.size

    def dump(self) -> dict[str, Any]:
        genome = self.genome
        return {
            "types": genome.types,
            "genes": genome.genes,
            "outputs": genome.outputs,
            "names": list(genome.names.items()),
            "drawn": genome.drawn,
        } | ({"joystick": True} if genome.joystick else {})

    def __str__(self) -> str:
        outputs = zip(self.output_names, map(argument_text, self.outputs), strict=True)
        choice = ", ".join(f"{action}={output}" for action, output in outputs)
        lines = [node_text(node, indent="") for node in self.nodes]
        return "\n".join([*lines, f"action = {self.ending}({choice})"])

    def __repr__(self) -> str:
        return f"<graph of {len(self.nodes)} nodes>"


class Builder:
    """Checks nodes one at a time, then lays them out on chromosomes."""

    def __init__(self, schema: Schema, joystick: bool = False) -> None:
        self.schema, self.joystick = schema, joystick
        self.types = dict(schema.inputs)
        self.nodes: dict[str, Node] = {}

    def add(self, name: str, function: str, arguments: Sequence[Argument]) -> None:
        if name in self.types:
            raise UserError(f"{name} already has a value; give this one another name")
        if not is_free_name(name):
            raise UserError(f"{name!r} cannot name a node")
        if len(self.nodes) == MAX_NODES:
            raise UserError(f"a graph has at most {MAX_NODES:,} nodes")
        if function not in self.schema.functions:
            raise UserError(_unknown_function(function, self.schema))
        called = self.schema.functions[function]
        given = tuple(map(self.type_of, arguments))
        if called.repeats and called.match(given) != given:
            raise UserError(f"the terms of {name} must be numbers")
        if called.match(given) != given:
            accepted = " or ".join(f"({', '.join(types)})" for types in called.signatures)
            raise UserError(f"{function} takes {accepted}, not ({', '.join(given):.200})")
        self.nodes[name] = Node(name, function, tuple(arguments), called.result)
        self.types[name] = called.result

    def type_of(self, argument: Argument) -> str:
        if not isinstance(argument, str):
            return constant_type(argument)
        if argument not in self.types:
            raise UserError(unknown("name", argument, self.types))
        return self.types[argument]

    def graph(self, outputs: Sequence[Argument], unnamed: Iterable[str] = ()) -> Graph:
        """The finished graph. The nodes in `unnamed` get names as evolved ones do."""
        actions = output_names(self.schema, self.joystick)
        if len(outputs) != len(actions):
            raise UserError(f"a graph needs one output for each of {', '.join(actions)}")
        for action, kind in zip(actions, map(self.type_of, outputs), strict=True):
            if kind != SCALAR:
                raise UserError(f"the output for {action} must be of type scalar, not {kind}")
        nodes = self._by_remoteness(outputs)
        types = sorted({*self.schema.makers, *(node.type for node in nodes)})
        columns = max(self.schema.columns, len(nodes), len(actions))
        # Spread out, so that mutations find room for new nodes between any two.
        addresses = {
            node.name: (place * columns // len(nodes) - 1) * len(types) + types.index(node.type)
            for place, node in enumerate(nodes, 1)
        }

        def links(arguments: Sequence[Argument]) -> tuple[Link, ...]:
            return tuple(
                addresses.get(each, each) if isinstance(each, str) else _constant(each)
                for each in arguments
            )

        genes: list[Gene | None] = [None] * (columns * len(types))
        for node in nodes:
            genes[addresses[node.name]] = (node.function, links(node.arguments))
        skipped = set(unnamed)
        names = {address: name for name, address in addresses.items() if name not in skipped}
        layout = tuple(types), tuple(genes), links(outputs), names
        return Graph(Genome(self.schema, *layout, joystick=self.joystick))

    def _by_remoteness(self, outputs: Sequence[Argument]) -> list[Node]:
        """The nodes that `outputs` need, those farthest from an output first."""

        def among(arguments: Sequence[Argument]) -> list[str]:
            return [each for each in arguments if isinstance(each, str) and each in self.nodes]

        used = upstream(among(outputs), lambda name: among(self.nodes[name].arguments))
        remoteness = dict.fromkeys(used, 0)
        for name in reversed(used):
            for source in among(self.nodes[name].arguments):
                remoteness[source] = max(remoteness[source], remoteness[name] + 1)
        return [self.nodes[name] for name in sorted(used, key=lambda name: -remoteness[name])]


def output_names(schema: Schema, joystick: bool) -> tuple[str, ...]:
    return axes(schema.actions) if joystick else schema.actions


def node_text(node: Node, indent: str | None = None) -> str:
    if is_plain_sum(node.function, node.arguments):
        return f"{node.name} = {sum_text(node.arguments, argument_text, indent)}"
    return f"{node.name} = {node.function}({', '.join(map(argument_text, node.arguments))})"


def argument_text(argument: Argument) -> str:
    return argument if isinstance(argument, str) else repr(argument).removesuffix(".0")


def _constant(value: Any) -> Argument:
    if isinstance(value, tuple):
        row, column = value
        return int(row), int(column)
    if math.isinf(value):
        raise UserError("a constant cannot be infinite")
    return float(value) + 0.0  # -0.0 would print as an integer, and read back as 0.0.


def _links(dumped: Sequence[Any]) -> tuple[Link, ...]:
    return tuple(tuple(link) if isinstance(link, list) else link for link in dumped)


def _unknown_function(name: str, schema: Schema) -> str:
    ours = [each.name for each in schema.functions.values() if each.paper_name == name]
    if ours:
        return f"{name} is the paper's name; here it is called {' or '.join(ours)}"
    return f"{unknown('function', name, schema.functions)} ({OWN_CODE})"
