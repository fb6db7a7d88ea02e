"""Figure 7 of Paul et al. (2026), from the result of `analyse_population`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Analysis = Mapping[str, Any]
_COLUMNS = 3


def plot_distance(axes: Axes, analysis: Analysis, name: str) -> Axes:
    """Figure 7a: each pair's distance against its difference in score."""
    scores = np.array([policy["score"] for policy in analysis["policies"]])
    pairs = np.triu_indices(len(scores), 1)
    distances, gaps = np.array(analysis["matrices"][name]), np.abs(scores[:, None] - scores)
    axes.scatter(distances[pairs], gaps[pairs], s=6, alpha=0.3, linewidths=0, rasterized=True)
    return _labelled(axes, name, f"difference in {analysis['score']}", analysis["distances"][name])


def plot_metric(axes: Axes, analysis: Analysis, name: str) -> Axes:
    """Figure 7b: each policy's metric against its score."""
    values, scores = ([policy[key] for policy in analysis["policies"]] for key in (name, "score"))
    axes.scatter(values, scores, s=16, alpha=0.7, linewidths=0, color="C1")
    return _labelled(axes, name, f"mean {analysis['score']}", analysis["metrics"][name])


def plot_regression(axes: Axes, analysis: Analysis) -> Axes:
    """Each policy's score against the one that the regression predicts."""
    fit, policies = analysis["regression"], analysis["policies"]
    predicted = [
        fit["intercept"]
        + sum(weight * policy[name] for name, weight in fit["coefficients"].items())
        for policy in policies
    ]
    scores = [policy["score"] for policy in policies]
    axes.scatter(predicted, scores, s=16, alpha=0.7, linewidths=0, color="C2")
    axes.axline((scores[0], scores[0]), slope=1, color="grey", linewidth=0.8)
    title = "" if fit["r_squared"] is None else f"R² = {fit['r_squared']:.2f}"
    score = analysis["score"].replace("_", " ")
    axes.set(xlabel="predicted by the regression", ylabel=f"mean {score}", title=title)
    return axes


def population_figure(analysis: Analysis) -> Figure:
    """Every distance, every metric and the regression, a panel each."""
    count = len(analysis["distances"]) + len(analysis["metrics"]) + 1
    rows = -(-count // _COLUMNS)
    figure = Figure(figsize=(4 * _COLUMNS, 3 * rows), layout="constrained")
    panels = (figure.add_subplot(rows, _COLUMNS, index + 1) for index in range(count))
    for name in analysis["distances"]:
        plot_distance(next(panels), analysis, name)
    for name in analysis["metrics"]:
        plot_metric(next(panels), analysis, name)
    plot_regression(next(panels), analysis)
    return figure


def _labelled(axes: Axes, across: str, up: str, correlation: Mapping[str, Any]) -> Axes:
    title = "" if correlation["pearson"] is None else f"r = {correlation['pearson']:.2f}"
    axes.set(xlabel=across.replace("_", " "), ylabel=up.replace("_", " "), title=title)
    return axes
