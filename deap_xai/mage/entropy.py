"""The MAGE paper's bonus for graphs whose readings of the screen vary."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

import numpy as np

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError
from deap_xai.core.measures import measure, needs_counters
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import IMAGE, SCALAR

BINS = 50
BONUS_CAP = 0.99
"""Less than one point of reward."""


def readings(graph: Graph) -> list[str]:
    """The names of the active nodes that turn an image into a number."""
    types = graph.schema.inputs | {node.name: node.type for node in graph.nodes}
    images = {name for name, kind in types.items() if kind == IMAGE}
    return [n.name for n in graph.nodes if n.type == SCALAR and images.intersection(n.arguments)]


def entropies(rows: Sequence[Sequence[float]]) -> list[float]:
    """The entropy of each column of `rows`, in nats, over 50 equal bins across its own range."""
    table = np.fromiter(chain.from_iterable(rows), float).reshape(len(rows), -1)
    return [_entropy(series) for series in np.ascontiguousarray(table.T)]


@measure
@needs_counters
def entropy_bonus(graph: Graph, episodes: Episodes) -> float:
    """The mean entropy of the graph's readings, at most 0.99 an episode."""
    return fmean(min(bonus, BONUS_CAP) for bonus in _bonuses(graph, episodes))


@measure
@needs_counters
def return_with_entropy(graph: Graph, episodes: Episodes) -> float:
    """The MAGE paper's fitness: the mean return plus `entropy_bonus`."""
    return fmean(episodes.measures["return"]) + entropy_bonus(graph, episodes)


@measure
@needs_counters
def return_with_uncapped_entropy(graph: Graph, episodes: Episodes) -> float:
    """As `return_with_entropy`, without the cap."""
    return fmean(episodes.measures["return"]) + fmean(_bonuses(graph, episodes))


def _bonuses(graph: Graph, episodes: Episodes) -> list[float]:
    """Each episode's mean entropy. A reading counts once for each path to it from an output."""
    if "reading_entropies" not in episodes.counters:
        raise UserError("the entropy bonus needs graphs that play from pixels, with counters on")
    paths = Counter(graph.outputs)
    for node in reversed(graph.nodes):
        for argument in node.arguments:
            paths[argument] += paths[node.name]
    counts = [paths[name] for name in readings(graph)]
    total = sum(counts)
    return [
        sum(count / total * entropy for count, entropy in zip(counts, row, strict=True))
        for row in episodes.counters["reading_entropies"]
    ]


def _entropy(series: np.ndarray) -> float:
    low = float(series.min())
    span = float(series.max()) - low
    if not 0 < span < np.inf:
        return 0.0
    counts = np.bincount(np.minimum((series - low) / span * BINS, BINS - 1).astype(np.intp))
    shares = counts[counts > 0] / len(series)
    return float(-(shares * np.log(shares)).sum())
