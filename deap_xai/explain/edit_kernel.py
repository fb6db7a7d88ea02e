"""Zhang and Shasha's recurrence for tree edit distance, compiled.

It gives APTED's distance. APTED's gain is on deep trees, and policies are shallow.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@njit(cache=True)
def _outline(parents: Integers) -> tuple[Integers, Integers]:
    """Where each node's subtree ends; and the nodes that are no last child, last first."""
    ends = np.arange(1, len(parents) + 1)
    for node in range(len(parents) - 1, 0, -1):
        ends[parents[node]] = max(ends[parents[node]], ends[node])
    return ends, np.flatnonzero((parents < 0) | (ends != ends[parents]))[::-1]


@njit(cache=True)
def cheapest_edits(first: Integers, second: Integers, relabel: Integers, unit: int) -> int:
    """The distance between two trees, each given as its nodes' parents in reading order."""
    (ends_a, tops_a), (ends_b, tops_b) = _outline(first), _outline(second)
    trees = np.empty_like(relabel)
    # Between the forests that run from node a, and from node b, to the ends of two subtrees.
    forests = np.empty((len(first) + 1, len(second) + 1), np.int64)
    for top_a in tops_a:
        for top_b in tops_b:
            end_a, end_b = ends_a[top_a], ends_b[top_b]
            for b in range(top_b, end_b + 1):
                forests[end_a, b] = unit * (end_b - b)
            for a in range(end_a - 1, top_a - 1, -1):
                forests[a, end_b] = unit * (end_a - a)
                for b in range(end_b - 1, top_b - 1, -1):
                    dropped = unit + min(forests[a + 1, b], forests[a, b + 1])
                    if ends_a[a] == end_a and ends_b[b] == end_b:
                        matched = relabel[a, b] + forests[a + 1, b + 1]
                        trees[a, b] = min(dropped, matched)
                    else:
                        matched = trees[a, b] + forests[ends_a[a], ends_b[b]]
                    forests[a, b] = min(dropped, matched)
    return trees[0, 0]
