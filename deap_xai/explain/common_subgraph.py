"""The maximum common induced subgraph of two trees, as an integer program."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from deap_xai.explain.trees import Tree

MAX_PAIRS = 20_000
"""With more pairs of equally labelled nodes, the solver would overrun its time limit."""
Pair = tuple[int, int]


class CommonSubgraph(NamedTuple):
    size: int
    distance: float
    """1 - size / the larger tree's size (Bunke and Shearer, 1998): 0 for equal trees."""
    exact: bool
    """If false, `size` is a lower bound and `distance` an upper one."""


def common_subgraph(first: Tree, second: Tree, seconds: float = 10) -> CommonSubgraph:
    """The most nodes that the trees share, with the same labels and the same edges between them.

    Edges point from parent to child. The shared part need not be connected.
    """
    places = defaultdict(list)
    for node, label in enumerate(second.labels):
        places[label].append(node)
    pairs = [(a, b) for a, label in enumerate(first.labels) for b in places[label]]
    size, exact = _greedy(first, second, pairs), True
    if size < min(len({a for a, _ in pairs}), len({b for _, b in pairs})):
        solved, exact = 0, False
        if len(pairs) <= MAX_PAIRS:
            solved, exact = _solved(first, second, pairs, seconds)
        size = max(size, solved)
    return CommonSubgraph(size, 1 - size / max(first.size, second.size), exact)


def _greedy(first: Tree, second: Tree, pairs: list[Pair]) -> int:
    """The size of some common subgraph, found in one pass from the root down."""
    forward: dict[int, int] = {}
    taken: set[int] = set()
    spoken_for: set[int] = set()  # The second tree's taken nodes, and their parents.
    for a, b in pairs:
        above_a, above_b = first.parents[a], second.parents[b]
        fits = forward[above_a] == above_b if above_a in forward else above_b not in taken
        if fits and a not in forward and b not in spoken_for:
            forward[a] = b
            taken.add(b)
            spoken_for |= {b, above_b}
    return len(forward)


def _solved(first: Tree, second: Tree, pairs: list[Pair], seconds: float) -> tuple[int, bool]:
    """A variable for each pair of nodes, then one for each pair of edges, named by their children.

    A node is matched at most once; an edge is matched only where its ends are; and an edge whose
    ends are both matched must be matched itself.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp  # Slow to import.
    from scipy.sparse import coo_array

    column_of = {pair: column for column, pair in enumerate(pairs)}
    at_most_one: dict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)
    at_most_zero: dict[tuple[object, ...], list[tuple[int, int]]] = {}
    for column, pair in enumerate(pairs):
        for side, node in enumerate(pair):
            at_most_one[side, node].append((column, 1))
    columns = len(pairs)
    for column, (a, b) in enumerate(pairs):
        if (above := column_of.get((first.parents[a], second.parents[b]))) is not None:
            for side, child in enumerate((a, b)):
                at_most_one[side, child, "edge"].append((columns, -1))
                for end in (column, above):
                    at_most_zero.setdefault((side, child, end), [(end, -1)]).append((columns, 1))
            columns += 1
    for side, tree in enumerate((first, second)):
        for child, parent in enumerate(tree.parents):
            ends = at_most_one.get((side, child), []), at_most_one.get((side, parent), [])
            if all(ends):
                at_most_one[side, child, "edge"] += ends[0] + ends[1]

    rows = [*at_most_one.values(), *at_most_zero.values()]
    cells = np.array([(row, *cell) for row, each in enumerate(rows) for cell in each]).T
    matrix = coo_array((cells[2], (cells[0], cells[1])), shape=(len(rows), columns))
    is_pair = (np.arange(columns) < len(pairs)).astype(int)
    result = milp(
        -is_pair,
        integrality=is_pair,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(matrix, ub=np.arange(len(rows)) < len(at_most_one)),
        options={"time_limit": seconds, "presolve": False},
    )
    return (0 if result.x is None else round(-result.fun)), bool(result.success)
