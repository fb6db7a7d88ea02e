"""The genes of a graph, and their decoding into the nodes that are active."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from deap_xai.mage.library import POINT, SCALAR, Point
from deap_xai.mage.schema import Schema
from deap_xai.mage.sums import SUM, sum_size

Argument: TypeAlias = str | float | Point
"""The name of an input or of an earlier node, or a constant."""
Link: TypeAlias = int | Argument | None
"""In a gene: the address of a node, the name of an input, a constant, or nothing yet."""
Gene: TypeAlias = tuple[str, tuple[Link, ...]]
"""A function's name and its links. It reads the leading links that a signature matches."""
Item = TypeVar("Item")


class Node(NamedTuple):
    """One line of a program: `name = function(*arguments)`, with a value of `type`."""

    name: str
    function: str
    arguments: tuple[Argument, ...]
    type: str


@dataclass(frozen=True, eq=False)
class Genome:
    """One chromosome for each of `types`, interleaved: address = column * len(types) + type.

    A gene links only to earlier columns. It is None where none fits or none has been drawn.
    """

    schema: Schema
    types: tuple[str, ...]
    genes: tuple[Gene | None, ...]
    outputs: tuple[Link, ...]
    """One scalar for each action, or for each axis of a joystick."""
    names: dict[int, str]
    """What a policy file called its nodes, by address."""
    drawn: bool = False
    """Whether the inactive genes exist yet. A loaded graph gets them when it first mutates."""
    joystick: bool = False

    def type_of(self, link: Link) -> str | None:
        if isinstance(link, int):
            return self.types[link % len(self.types)] if self.genes[link] else None
        if isinstance(link, str):
            return self.schema.inputs[link]
        return None if link is None else constant_type(link)

    def expressed(self, gene: Gene | None) -> Gene | None:
        """`gene` without the links that it ignores; None if no signature fits."""
        if gene is None:
            return None
        name, links = gene
        signature = self.schema.functions[name].match([self.type_of(link) for link in links])
        return None if signature is None else (name, links[: len(signature)])

    @cached_property
    def active(self) -> dict[int, Gene]:
        """The expressed genes that the outputs depend on, each after those that it reads."""
        found: dict[int, Any] = {}

        def reads(address: int) -> list[int]:
            found[address] = self.expressed(self.genes[address])
            return _addresses(found[address][1])

        return {address: found[address] for address in upstream(_addresses(self.outputs), reads)}

    @cached_property
    def size(self) -> int:
        genes = self.active.values()
        return sum(sum_size(links) if name == SUM.name else 1 for name, links in genes)

    @cached_property
    def key(self) -> str:
        """The active genes, whatever their addresses and names."""
        place: dict[Link, int] = {address: index for index, address in enumerate(self.active)}
        lines = [*self.active.values(), ("joystick" if self.joystick else "argmax", self.outputs)]
        return ";".join(
            f"{name}{[place[link] if isinstance(link, int) else link for link in links]}"
            for name, links in lines
        )

    @cached_property
    def program(self) -> tuple[tuple[Node, ...], tuple[Argument, ...]]:
        """The active nodes and the outputs, with names in place of addresses."""
        names = dict(self.names)
        taken = {*names.values(), *self.schema.inputs}
        counts: Counter[str] = Counter()

        def named(links: Sequence[Any]) -> tuple[Argument, ...]:
            return tuple(names[link] if isinstance(link, int) else link for link in links)

        nodes = []
        for address, (function, links) in self.active.items():
            kind = self.types[address % len(self.types)]
            while address not in names:
                counts[kind] += 1
                if (name := f"{kind}{counts[kind]}") not in taken:
                    names[address] = name
            nodes.append(Node(names[address], function, named(links), kind))
        return tuple(nodes), named(self.outputs)

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps([getattr(self, field.name) for field in fields(self)[1:]])

    def __reduce__(self) -> tuple[Any, ...]:
        # Pools pickle a graph for every job, and some do it in pure Python.
        return _unpacked, (self.schema, self._packed)


def constant_type(constant: float | Point) -> str:
    return POINT if isinstance(constant, tuple) else SCALAR


def upstream(roots: Iterable[Item], reads: Callable[[Item], Sequence[Item]]) -> list[Item]:
    """`roots` and all that they read, each after what it reads. Chains may be of any length."""
    order: list[Item] = []
    seen: set[Item] = set()
    pending = [(root, False) for root in roots][::-1]
    while pending:
        item, ready = pending.pop()
        if ready:
            order.append(item)
        elif item not in seen:
            seen.add(item)
            pending.append((item, True))
            pending.extend((source, False) for source in reversed(reads(item)))
    return order


def _addresses(links: Sequence[Link]) -> list[int]:
    return [link for link in links if isinstance(link, int)]


def _unpacked(schema: Schema, packed: bytes) -> Genome:
    return Genome(schema, *pickle.loads(packed))
