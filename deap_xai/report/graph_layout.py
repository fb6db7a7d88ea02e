"""Places a graph's vertices in columns, from its inputs on the left to its actions."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import networkx
import numpy as np
from scipy.optimize import isotonic_regression

WIDTH = 102
_PITCH = WIDTH + 24
_GAP = 10
_SWEEPS = 12
Place = tuple[float, float]


class Layout(NamedTuple):
    """In pixels, with y downwards."""

    places: dict[str, Place]
    """The middle of each vertex's left side."""
    routes: dict[tuple[str, str], list[Place]]
    """Each edge's ends, and where it enters and leaves each column between them."""
    width: float
    height: float


def layout(flow: networkx.MultiDiGraph, heights: Mapping[str, float]) -> Layout:
    """`flow` is from `to_networkx`. Long edges get lanes, so that none runs behind a vertex."""
    column = _columns(flow, heights)
    paths = {
        (source, target): [
            source,
            *((source, place) for place in range(column[source] + 1, column[target])),
            target,
        ]
        for source, target in flow.edges()
    }
    links = networkx.DiGraph(link for path in paths.values() for link in pairwise(path))
    links.add_nodes_from(flow)
    stacks: dict[int, list[Any]] = defaultdict(list)
    for each in sorted(links, key=lambda each: each not in flow):
        stacks[column[each] if each in flow else each[1]].append(each)
    size = {each: heights.get(each, -_GAP / 3) for each in links}
    middle = _untangled([stacks[place] for place in sorted(stacks)], links, size)
    top = min(middle[each] - size[each] / 2 for each in links) - _GAP / 2
    left = {each: place * _PITCH for place, stack in stacks.items() for each in stack}

    def across(each: Hashable) -> list[Place]:
        return [(left[each] + side, round(middle[each] - top)) for side in (0, WIDTH)]

    return Layout(
        {name: across(name)[0] for name in flow},
        {edge: [p for each in path for p in across(each)][1:-1] for edge, path in paths.items()},
        max(left.values()) + WIDTH,
        round(max(middle[each] + size[each] / 2 for each in links) - top + _GAP / 2),
    )


def _columns(flow: networkx.MultiDiGraph, heights: Mapping[str, float]) -> dict[str, int]:
    """From their earliest columns, nodes move to emptier ones, so that the drawing stays low."""
    generations = list(networkx.topological_generations(flow))
    roles = dict(flow.nodes(data="role"))
    column = {name: depth for depth, names in enumerate(generations) for name in names}
    column |= {name: len(generations) - 1 for name in flow if roles[name] == "action"}
    load = [0.0] * len(generations)
    for name, place in column.items():
        load[place] += heights[name]
    nodes = [name for name in reversed(column) if roles[name] == "node"]
    for name in nodes * _SWEEPS:
        first = max((column[each] for each in flow.pred[name]), default=-1) + 1
        last = min(column[each] for each in flow.succ[name]) - 1
        load[column[name]] -= heights[name]
        column[name] = min(range(first, last + 1), key=load.__getitem__)
        load[column[name]] += heights[name]
    return column


def _untangled(stacks: list[list[Any]], links: networkx.DiGraph, size: Any) -> dict[Any, float]:
    """Sweeps to and fro, moving each vertex as near to its neighbours as its column allows."""
    middle = dict.fromkeys(links, 0.0)
    for sweep in range(_SWEEPS):
        backwards = sweep % 2 == 0
        sides = [links.succ if backwards else links.pred]
        sides = sides if sweep < _SWEEPS - 4 else [links.succ, links.pred]
        for stack in stacks[::-1] if backwards else stacks:
            wish = {
                each: fmean([middle[n] for side in sides for n in side[each]] or [middle[each]])
                for each in stack
            }
            stack.sort(key=wish.__getitem__)
            room = np.array([size[each] + _GAP for each in stack])
            packed = room.cumsum() - room / 2
            shifts = isotonic_regression([wish[each] for each in stack] - packed).x
            middle.update(zip(stack, (packed + shifts).tolist(), strict=True))
    return middle
