"""Random joystick graphs, and mutators that add, drop, gate and tune their terms."""

import random
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from deap_xai.core.errors import UserError
from deap_xai.core.portable import Portable
from deap_xai.mage import Graph, Schema
from deap_xai.mage.joystick import axes
from deap_xai.search.objects.features import Columns, Features, nudged
from deap_xai.search.objects.formulas import ONE, Formula, Key, size_of, to_formula, to_graph
from deap_xai.search.variation import Operator
from deap_xai.tasks.atari.discovery import discover
from deap_xai.tasks.atari.task import Atari

Change = Callable[[Formula, Features], None]
_ATTEMPTS = 20
_TAPPING = 0.5
"""Many games answer only a fresh press of the button."""


class Terms(Portable):
    """The graphs that a search may build for one game, and the operators on them."""

    def __init__(self, task: Atari, schema: Schema, player: Sequence[float], max_size: int) -> None:
        self.task, self.schema, self.player, self.max_size = task, schema, tuple(player), max_size

    def features(self, formula: Formula, columns: Columns) -> Features:
        return Features(self.schema, self.player, formula, columns)

    def random_graph(self) -> Graph:
        """A steady push of the joystick, with one term. The button may be held or tapped."""
        steady = {"up": [0, 0, 0, 0, 2, -2], "right": [0, 0, 0, 0, 2, -2], "fire": [1, 1, 1, -1]}
        formula: Formula = {(axis, ONE): float(random.choice(steady[axis])) for axis in self.axes}
        if formula.get(("fire", ONE)) == 1 and random.random() < _TAPPING:
            formula["fire", "last_fire"] = -2.0
        return self.mutate(_add, to_graph(formula, self.schema))[0]

    def mutators(self) -> dict[str, Operator]:
        """By name. Each takes a graph and a schema, which it ignores."""
        changes = {"add": _add, "drop": _drop, "gate": _gate, "weight": _weight, "bound": _bound}
        return {name: partial(self.mutate, change) for name, change in changes.items()}

    def mutate(self, change: Change, graph: Graph, _: object = None) -> tuple[Graph]:
        """Apply `change`, or where that finds nothing new that fits, add or drop a term."""
        if not graph.joystick:
            raise UserError("a search on objects varies joystick graphs; set objects = false")
        columns, before = Columns(self.schema, self._glimpses), to_formula(graph)
        for attempt in range(_ATTEMPTS):
            formula = dict(before)
            tried = change if attempt < _ATTEMPTS // 2 else random.choice([_add, _drop])
            (tried if _terms(formula) else _add)(formula, self.features(formula, columns))
            if formula != before and size_of(formula) <= max(self.max_size, graph.size - 1):
                graph.genome = to_graph(formula, self.schema).genome
                del graph.fitness.values
                break
        return (graph,)

    @property
    def axes(self) -> tuple[str, ...]:
        return axes(self.schema.actions)

    @cached_property
    def _glimpses(self) -> list[Sequence[object]]:
        """States of random play, which give terms their scales and thresholds."""
        task = self.task
        return [task.inputs(task.after(*glimpse)) for glimpse in discover(task.name).glimpses]


def _terms(formula: Formula) -> list[Key]:
    return [key for key in formula if key[1] != ONE]


def _add(formula: Formula, features: Features) -> None:
    """A push that sets in past a threshold, or that grows with a number."""
    draws = [features.position, features.fact, features.term]
    term = random.choices(draws, [2, 1, 1 + len(_terms(formula))])[0]()  # Simple facts come first.
    values, names = features.columns(term), axes(features.schema.actions)
    (axis,) = random.choices(names, [1 if name == "fire" else 3 for name in names])
    if not values.std():
        return
    if random.random() < 0.7:
        formula[axis, features.test(term)] = random.choice([-4.0, -2.0, 2.0, 4.0])
    else:
        formula[axis, term] = weight = random.gauss(0, 4) / values.std()
        formula[axis, ONE] -= weight * random.choice([0, values.mean(), random.choice(values)])


def _drop(formula: Formula, features: Features) -> None:
    axis, term = key = random.choice(_terms(formula))
    formula[axis, ONE] += formula.pop(key) * random.choice([0, features.columns(term).mean()])


def _gate(formula: Formula, features: Features) -> None:
    """Let a term count only on one side of a threshold."""
    axis, term = key = random.choice(_terms(formula))
    formula[axis, ("multiply", features.test(features.fact()), term)] = formula.pop(key)


def _weight(formula: Formula, features: Features) -> None:
    axis, term = key = random.choice(list(formula))
    step = random.gauss(0, random.choice([0.1, 0.3, 1])) * (2 if term == ONE else formula[key])
    formula[key] += step
    if term != ONE:  # Half of the time the sum's mean stays where it was.
        formula[axis, ONE] -= step * random.choice([0, features.columns(term).mean()])


def _bound(formula: Formula, features: Features) -> None:
    """Move a threshold or the side of a box."""
    axis, term = key = random.choice(_terms(formula))
    formula[axis, nudged(term, features.columns)] = formula.pop(key)
