"""Remembers the values of nodes, by subgraph and by the ids of the inputs that it reads."""

import sys
from collections.abc import Callable, Hashable, Sequence
from hashlib import blake2b
from typing import Any

from deap_xai.mage.genome import Node
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import PLACE, POINT, SCALAR
from deap_xai.mage.run import Script

Table = dict[Hashable, Any]
_ENTRY_BYTES = 130
"""A dictionary's slot, with its spare room and its share of a key."""
_TABLE_BYTES = 400


class NodeMemory:
    """Tables of node values, shared by all the graphs that hold the same subgraph.

    A subgraph is the same whichever inputs it is attached to, so what was computed on the newest
    frame is found again when that frame is the oldest. The caller gives each input value an id;
    equal ids must mean equal values.
    """

    def __init__(self, capacity: float) -> None:
        # Numbers and points are dear to compute and cheap to keep, so images never push them out.
        self._small, self._large = _Shelf(0.3 * capacity), _Shelf(0.7 * capacity)
        self._function_ids: dict[Callable[..., Any], int] = {}

    def step_function(self, graph: Graph, watch: Sequence[str] = ()) -> Callable[..., Any]:
        """`step(*ids, *inputs)`, giving the action and a tuple of the values of `watch`.

        It serves until the next one is made. Call `trim` now and then while it runs.
        """
        self._small.release()
        self._large.release()
        script = Script(graph)
        ids = {name: f"i{index}" for index, name in enumerate(graph.schema.inputs)}
        roots = {*graph.outputs, *watch}
        readers: dict[Any, list[str]] = {node.name: [] for node in graph.nodes}
        for node in graph.nodes:
            for source in readers.keys() & node.arguments:
                readers[source].append(f"{script.variables[node.name]} is None")

        # Look up from the outputs back, only below a miss; then compute the misses going forward.
        keys: dict[tuple[str, ...], str] = {}
        lookups, repairs = [], []
        for node, (subgraph, reads) in zip(graph.nodes, self._subgraphs(graph), strict=True):
            shelf = self._small if node.type in (SCALAR, POINT, PLACE) else self._large
            table, value = script.bind(shelf.take(subgraph)), script.variables[node.name]
            key = ids[reads[0]] if len(reads) == 1 else keys.setdefault(reads, f"k{len(keys)}")
            needed = "" if node.name in roots else f" if {' or '.join(readers[node.name])} else 0"
            lookups.append(f"{value} = {table}.get({key}){needed}")
            repairs.append(f"if {value} is None: {value} = {table}[{key}] = {script.call(node)}")
        lines = [
            f"{key} = ({', '.join(map(ids.__getitem__, reads))})" for reads, key in keys.items()
        ]
        lines += [*reversed(lookups), *repairs]
        lines.append(f"return {script.action(graph)}, ({script.listed(watch)})")
        return script.function(f"{', '.join(ids.values())}, {script.listed(ids)}", lines)

    def trim(self) -> None:
        """Forget the subgraphs that were used longest ago, until the rest fit."""
        self._small.trim()
        self._large.trim()

    @property
    def size(self) -> int:
        """An estimate of the bytes held."""
        return self._small.size + self._large.size

    def _subgraphs(self, graph: Graph) -> list[tuple[bytes, tuple[str, ...]]]:
        """For each node, a digest of all that it computes, and the inputs that it reads."""
        found = {name: (b"", (name,)) for name in graph.schema.inputs}
        return [found.setdefault(n.name, self._subgraph(graph, n, found)) for n in graph.nodes]

    def _subgraph(self, graph: Graph, node: Node, found: dict[str, Any]) -> Any:
        plain = graph.schema.functions[node.function].plain
        parts: list[Any] = [self._function_ids.setdefault(plain, len(self._function_ids))]
        places: dict[str, int] = {}
        for argument in node.arguments:
            if isinstance(argument, str):
                digest, reads = found[argument]
                parts.append((digest, [places.setdefault(name, len(places)) for name in reads]))
            else:
                parts.append(argument)
        return blake2b(repr(parts).encode(), digest_size=16).digest(), tuple(places)


class _Shelf:
    """Tables in order of last use. Those that are out keep growing, so they are weighed anew."""

    def __init__(self, capacity: float) -> None:
        self.capacity = capacity
        self.resting: dict[bytes, Table] = {}
        self.resting_size = 0
        self.out: dict[bytes, Table] = {}

    @property
    def size(self) -> int:
        return self.resting_size + sum(map(_weight, self.out.values()))

    def take(self, subgraph: bytes) -> Table:
        if subgraph in self.resting:
            self.out[subgraph] = self.resting.pop(subgraph)
            self.resting_size -= _weight(self.out[subgraph])
        return self.out.setdefault(subgraph, {})

    def release(self) -> None:
        self.resting_size = self.size
        self.resting.update(self.out)
        self.out = {}

    def trim(self) -> None:
        excess = self.size - self.capacity
        while excess > 0 and self.resting:
            freed = _weight(self.resting.pop(next(iter(self.resting))))
            self.resting_size -= freed
            excess -= freed
        if excess > 0:
            for table in sorted(self.out.values(), key=_weight, reverse=True):
                if excess > 0:
                    excess -= _weight(table) - _TABLE_BYTES
                    table.clear()


def _weight(table: Table) -> int:
    """The bytes of a table, taking its first value as typical."""
    sample = next(iter(table.values()), None)
    each = sample.nbytes + 128 if hasattr(sample, "nbytes") else sys.getsizeof(sample)  # type: ignore[union-attr]
    return _TABLE_BYTES + len(table) * (each + _ENTRY_BYTES)
