"""Plots of runs and policies. Each draws on the matplotlib axes it is given, and returns them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.records import flat_record
from deap_xai.mage.draw import to_networkx
from deap_xai.mage.graph import Graph
from deap_xai.report.pictures import overlaid, stretched

Records = Iterable[Mapping[str, Any]]
"""A DEAP logbook, or the rows of logbook.csv."""
_COUNTS = ("gen", "nevals", "total_episodes", "total_decisions")
_SCORES = ("best", "max", "mean")
_LINES = {"best": "leader", "mean": "population mean"}
_MOST_POINTS = 1000


def plot_learning(axes: Axes, log: Records, score: str = "score") -> Axes:
    """The training score of each generation's leader, and the population's mean."""
    _curves(axes, list(log), {label: column for column, label in _LINES.items()})
    axes.set_ylabel(f"mean {score} in training".replace("_", " "))
    return axes


def plot_logged(axes: Axes, log: Records, name: str) -> Axes:
    """One of `logged(log)`, such as "size", by generation."""
    records = list(map(flat_record, log))
    groups = logged(records)
    if name not in groups:
        raise UserError(unknown("logged metric", name, groups))
    _curves(axes, records, groups[name])
    axes.set_ylabel(name.replace("_", " "))
    return axes


def logged(log: Records) -> dict[str, dict[str, str]]:
    """Each numeric metric in a log, with the label and the column of each of its curves."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for record in map(flat_record, log):
        for column, value in record.items():
            if column in (*_COUNTS, *_SCORES) or not isinstance(value, int | float):
                continue
            prefix, _, rest = column.partition("_")
            if "." in column:
                chapter, _, figure = column.rpartition(".")
                groups[chapter][figure] = column
            elif prefix == "rate":
                groups["mutation rates"][rest] = column
            else:
                groups[rest if prefix in _LINES else column][_LINES.get(prefix, column)] = column
    return dict(groups)


def plot_sizes(axes: Axes, summary: Mapping[str, Any]) -> Axes:
    """Score against size, from `result.summary()` or the content of result.json."""
    score, rows = summary["score"], summary["sizes"]
    for split in ("training", "validation"):
        if points := [(row["size"], row[split][score]) for row in rows if row[split]]:
            axes.plot(*zip(*points, strict=True), "o-", markersize=4, linewidth=1.2, label=split)
    held_out = summary["held_out"]["mean"][score]
    axes.plot(summary["size"], held_out, "*", markersize=11, color="C2", label="champion, held out")
    axes.set(xlabel="size", ylabel=f"mean {score}".replace("_", " "))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return axes


def plot_actions(axes: Axes, explanation: Mapping[str, Any]) -> Axes:
    """Each action's share of the moves, from the result of `explain_policy`."""
    shares = explanation["actions"]
    axes.barh(list(shares)[::-1], list(shares.values())[::-1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("share of moves")
    return axes


def plot_saliency(
    axes: Axes, frame: NDArray[np.uint8], saliency: NDArray[Any], level: float | None = None
) -> Axes:
    """A map over its frame (`probe.image`): orange above `level` (its median), and blue below."""
    level = float(np.median(saliency)) if level is None else level
    axes.imshow(overlaid(stretched(frame), saliency, level), interpolation="nearest")
    axes.set_axis_off()
    return axes


def plot_graph(axes: Axes, graph: Graph) -> Axes:
    """A graph's nodes and edges. It reads best with about 1.3 inches of width for each column."""
    from deap_xai.report.graph_layout import WIDTH, layout  # Loads SciPy's solvers.

    flow = to_networkx(graph)
    placed = layout(flow, dict.fromkeys(flow, 40))
    for route in placed.routes.values():
        (x, y), (u, v) = route[0], route[-1]
        points = [(x - WIDTH / 2, y), *route, (u + WIDTH / 2, v)]
        axes.plot(*zip(*points, strict=True), color="#98a1ae", linewidth=0.8)
    fills = {"input": "#e9f2fb", "node": "white", "action": "#fff3e4"}
    for name, (x, y) in placed.places.items():
        role, label = flow.nodes[name]["role"], flow.nodes[name]["label"]
        text = f"{name}\n{label}" if role == "node" else label.removesuffix("(_)")
        box = {"boxstyle": "round", "facecolor": fills[role], "edgecolor": "#98a1ae"}
        axes.text(x + WIDTH / 2, y, text, ha="center", va="center", fontsize=6, bbox=box)
    axes.set(xlim=(0, placed.width), ylim=(placed.height, 0))
    axes.set_axis_off()
    return axes


def _curves(axes: Axes, records: Sequence[Mapping[str, Any]], columns: Mapping[str, str]) -> None:
    records = records[:: -(len(records) // _MOST_POINTS + 1)][::-1]
    generations = [record["gen"] for record in records]
    for label, column in columns.items():
        values = [record.get(column) for record in records]
        numbers = [value if isinstance(value, int | float) else np.nan for value in values]
        axes.plot(generations, numbers, ".-" if len(records) < 12 else "-", lw=1.4, label=label)
    axes.set_xlabel("generation")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(columns) > 1:
        axes.legend(ncols=1 + len(columns) // 5)
