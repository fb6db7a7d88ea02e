"""A joystick graph with fewer terms and rounder weights, that seldom acts otherwise."""

from collections.abc import Iterator

import numpy as np

from deap_xai.mage import Graph
from deap_xai.mage.joystick import AXES, pushes
from deap_xai.search.objects.features import Columns
from deap_xai.search.objects.formulas import ONE, Formula, rounded, to_formula, to_graph
from deap_xai.tasks.atari.task import Atari

_TOLERANCE = 0.01
"""The share of the recorded decisions that may change."""


def tidied(graph: Graph, task: Atari, seed: int) -> Graph:
    """Drop terms and then digits, the least missed first, judged on the episode of `seed`."""
    columns = Columns(graph.schema, list(map(task.inputs, task.trace(graph, seed).states)))
    moves = np.array(pushes(task.actions))

    def actions(formula: Formula) -> np.ndarray:
        scores = sum(
            np.outer(weight * columns(term), moves[:, AXES.index(axis)])
            for (axis, term), weight in formula.items()
        )
        return (scores - np.abs(moves[:, :2]).sum(axis=1)).argmax(axis=1)

    def fewer_terms(formula: Formula) -> Iterator[Formula]:
        for (axis, term), weight in formula.items():
            if term != ONE:
                rest = {key: value for key, value in formula.items() if key != (axis, term)}
                yield rest
                typical = weight * float(np.median(columns(term)))
                yield rest | {(axis, ONE): rounded(rest[axis, ONE] + typical)}

    def fewer_digits(formula: Formula) -> Iterator[Formula]:
        for key, weight in formula.items():
            shorter = (rounded(weight, digits) for digits in (2, 1))
            yield from (formula | {key: each} for each in shorter if each != weight)

    formula = to_formula(graph)
    original = actions(formula)
    for changes in (fewer_terms, fewer_digits):
        while True:
            tried = [((actions(each) != original).mean(), each) for each in changes(formula)]
            share, best = min(tried, key=lambda pair: pair[0], default=(1, formula))
            if share > _TOLERANCE:
                break
            formula = best
    return to_graph(formula, graph.schema)
