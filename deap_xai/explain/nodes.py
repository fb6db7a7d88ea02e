"""What each node of a graph carries, and what is lost without it."""

import pickle
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from deap_xai.core.playing import Map, play_many
from deap_xai.core.task import Task
from deap_xai.explain.recording import Recording
from deap_xai.explain.semantic import entropy
from deap_xai.mage.entropy import BINS
from deap_xai.mage.genome import Node
from deap_xai.mage.graph import Graph, node_text
from deap_xai.mage.library import SCALAR, Function
from deap_xai.mage.run import node_values

_CACHE_MB = 300


class Usage(NamedTuple):
    entropy: float
    """In bits: of 50 equal bins and NaN for a number, else of the distinct values."""
    typical: Any
    """A number's median, or else the commonest value."""


def usage(graph: Graph, recording: Recording) -> dict[str, Usage]:
    """What each node's values were in the recorded states."""
    states, visits = list(recording.visits), np.array(list(recording.visits.values()))
    is_number = [node.type == SCALAR for node in graph.nodes]
    rows = [
        [
            value if number else hash(_content(value))
            for value, number in zip(values, is_number, strict=True)
        ]
        for _, _, values in recording.replay(graph, [node.name for node in graph.nodes])
    ]
    found = {}
    for node, column in zip(graph.nodes, zip(*rows, strict=True), strict=True):
        series = np.repeat(column, visits)
        counts = Counter((_binned(series) if node.type == SCALAR else series).tolist())
        if node.type == SCALAR:
            typical = float(np.sort(series)[(len(series) - 1) // 2])
        else:
            state = states[column.index(counts.most_common(1)[0][0])]
            typical = node_values(graph, recording.inputs(state))[node.name]
        found[node.name] = Usage(entropy([n / len(series) for n in counts.values()]), typical)
    return found


def frozen(graph: Graph, node: Node, value: Any) -> Graph:
    """`graph` with `node` held at `value`. It can be played, but not saved."""
    held = Function("<frozen>", lambda: value, ((),), node.type)
    schema = graph.schema.replace(functions=[*graph.schema.functions.values(), held])
    still = node._replace(function=held.name, arguments=())
    nodes = [still if each.name == node.name else each for each in graph.nodes]
    return Graph.from_nodes(schema, nodes, graph.outputs, graph.joystick)


def node_table(
    task: Task, graph: Graph, recording: Recording, seeds: Sequence[int], map_: Map = map
) -> list[dict[str, Any]]:
    """For each node its entropy, and the effect of freezing it at its typical value.

    `changed_share` is taken on the recording, and `score_lost` on the games of `seeds`.
    """
    used = usage(graph, recording)
    variants = [frozen(graph, node, used[node.name].typical) for node in graph.nodes]
    lost = scores_lost(task, graph, variants, seeds, map_)
    return [
        {
            "name": node.name,
            "line": node_text(node),
            "type": node.type,
            "entropy": used[node.name].entropy,
            "changed_share": sum(recording.changes(variant)) / recording.visits.total(),
            "score_lost": loss,
        }
        for node, variant, loss in zip(graph.nodes, variants, lost, strict=True)
    ]


def scores_lost(
    task: Task, program: Any, variants: Sequence[Any], seeds: Sequence[int], map_: Map = map
) -> list[float]:
    """How much lower each variant's mean score is. All play as in a search, sharing its caches."""
    if not variants:
        return []
    requests = [(each, seeds) for each in (program, *variants)]
    played = play_many(task.for_search(_CACHE_MB), requests, map_)
    whole, *scores = (fmean(episodes.measures[task.score]) for episodes in played)
    return [whole - score for score in scores]


def _content(value: Any) -> bytes:
    return value.tobytes() if isinstance(value, np.ndarray) else pickle.dumps(value)


def _binned(series: np.ndarray) -> np.ndarray:
    finite = series[np.isfinite(series)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    edges = np.linspace(low, high, BINS + 1)[1:-1]
    return np.where(np.isnan(series), -1, np.digitize(series, edges))
