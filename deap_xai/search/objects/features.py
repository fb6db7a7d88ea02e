"""Random facts about things, from which new terms are drawn, and their values in given states."""

import math
import random
from collections.abc import Sequence
from itertools import repeat, starmap
from typing import Any

import numpy as np

from deap_xai.mage import Function, Schema
from deap_xai.mage.joystick import axes
from deap_xai.mage.library import IMAGE, PLACE, SCALAR
from deap_xai.search.objects.formulas import Formula, Term, calls, is_call, rounded
from deap_xai.search.objects.naming import ANYWHERE

_OWN_FUNCTIONS = 0.15
"""The share of proposals that call one of the user's functions, if there are any."""
_DEEPEST = 4


class Columns:
    """The values of terms in many states, each of which is a graph's inputs."""

    def __init__(self, schema: Schema, states: Sequence[Sequence[Any]]) -> None:
        self._functions, self._length = schema.functions, len(states)
        self._known = dict(zip(schema.inputs, zip(*states, strict=True), strict=True))
        self._numbers: dict[Term, np.ndarray] = {}

    def __call__(self, term: Term) -> np.ndarray:
        """A number for each state; 0 in place of one that is not finite."""
        if term not in self._numbers:
            values = np.fromiter(self._values(term), float, self._length)
            self._numbers[term] = np.where(np.isfinite(values), values, 0.0)
        return self._numbers[term]

    def _values(self, term: Term) -> Any:
        if term in self._known:
            return self._known[term]
        if not is_call(term):
            return repeat(term, self._length)
        function, columns = self._functions[term[0]], map(self._values, term[1:])
        rows = zip(*columns, strict=True) if term[1:] else repeat((), self._length)
        values = tuple(starmap(function.call, rows))
        if function.result != IMAGE:  # Those would fill the memory.
            self._known[term] = values
        return values


class Features:
    """Proposes terms for one formula: new facts, and combinations of those that it has.

    Args:
        schema: The inputs and the functions, the user's among them.
        player: The box and greys by which `spot` finds the player.
        formula: The terms to build on.
        columns: States from which thresholds are drawn.
    """

    def __init__(
        self, schema: Schema, player: Sequence[float], formula: Formula, columns: Columns
    ) -> None:
        self.schema, self.columns = schema, columns
        self.me = ("spot", "frame4", "background", *player)
        held = calls(term for _, term in formula)
        results = [schema.functions[call[0]].result for call in held]
        places = [call for call, kind in zip(held, results, strict=True) if kind == PLACE]
        self.things = [("nearest", "frame4", "background", self.me)]
        self.things += [place for place in places if place != self.me and "frame4" in place]
        self.pushes = [f"last_{axis}" for axis in axes(schema.actions)]
        self.numbers = [call for call, kind in zip(held, results, strict=True) if kind == SCALAR]
        self.numbers += self.pushes
        self.library = [schema.functions[name] for name in schema.library]
        self.own = [function for function in schema.functions.values() if not function.shipped]

    def term(self) -> Term:
        if self.own and random.random() < _OWN_FUNCTIONS:
            return self._own_term()
        chances = {
            self.fact: 20,
            self.box: 20,
            lambda: nudged(random.choice(self.numbers), self.columns): 15,
            lambda: ("multiply", self._number(), self._number()): 20,
            self._limited: 10,
            lambda: ("magnitude", self._number()): 3,
            lambda: self.test(self._number()): 5,
            lambda: ("multiply", self.test(self._number()), self._number()): 7,
        }
        return random.choices(list(chances), list(chances.values()))[0]()

    def position(self) -> Term:
        """The row or the column of the player, or less often of a thing."""
        return random.choice(["row", "column"]), random.choice([self.me, self.me, self._thing()])

    def fact(self) -> Term:
        """Where the player or a thing is, how it moves, or the last action."""
        me, thing = self.me, self._thing()
        place = random.choice([me, thing])
        facts = [
            [self.position()],
            [("rows_below", thing, me), ("columns_right", thing, me)],
            [(speed, place, _before(place)) for speed in ("speed_down", "speed_right")],
            [
                (passes, "background", thing, _before(thing), me)
                for passes in ("passes_below", "passes_right")
            ],
            self.pushes,
        ]
        return random.choice(random.choices(facts, [2, 2, 2, 2, 1])[0])

    def box(self) -> Term:
        """How much is in a box near the player."""
        down, across = random.gauss(0, 5), random.gauss(0, 7)
        tall, wide = random.expovariate(1 / 2), random.expovariate(1 / 4)
        sides = down - tall, down + tall, across - wide, across + wide
        return ("count", "frame4", "background", self.me, *(float(round(s)) for s in sides))

    def test(self, term: Term) -> Term:
        """Whether `term` is above, or below, a value that it takes."""
        return random.choice(["is_greater", "is_less"]), term, self._value(term)

    def _thing(self) -> Term:
        if random.random() < 0.8:
            return random.choice(self.things)
        grey = float(random.randint(30, 220))
        anywhere = ("spot", "frame4", "background", *ANYWHERE)
        finder = random.choice([self.things[0], anywhere])
        return (*finder, *random.choice([(0.0, grey), (grey, 255.0)]))

    def _number(self) -> Term:
        if random.random() < 0.6:
            return random.choice(self.numbers)
        return self.fact() if random.random() < 0.7 else self.box()

    def _value(self, term: Term) -> float:
        return rounded(random.choice(self.columns(term)), 2)

    def _limited(self) -> Term:
        term = self._number()
        bound = self._value(term)
        other = -bound + 0.0 if random.random() < 0.6 else self._value(term)
        return ("limit", term, *sorted([bound, other]))

    def _own_term(self) -> Term:
        """A call of one of the user's functions, read by others until the result is a number."""
        function = random.choice(self.own)
        term = self._call(function, {}, _DEEPEST)
        for _ in range(_DEEPEST):
            kind = function.result
            if term is None or kind == SCALAR:
                break
            if kind == PLACE:
                return random.choice(["rows_below", "columns_right"]), term, self.me
            readers = [each for each in (*self.library, *self.own) if kind in each.signatures[-1]]
            if not readers:
                break
            function = random.choice([f for f in readers if f.result == SCALAR] or readers)
            term = self._call(function, {kind: term}, _DEEPEST)
        return term if term and function.result == SCALAR else self.fact()

    def _call(self, function: Function, given: dict[str, Term], depth: int) -> Term | None:
        """A call with each of `given` as its first argument of that type; None if none fits."""
        signature = function.signatures[-1] if given else random.choice(function.signatures)
        arguments = [given.pop(kind, None) or self._argument(kind, depth) for kind in signature]
        return None if None in arguments else (function.name, *arguments)

    def _argument(self, kind: str, depth: int) -> Term | None:
        if kind == IMAGE:
            return random.choices(["frame4", "frame3", "background"], [4, 1, 1])[0]
        if kind == PLACE:
            return random.choice([self.me, self._thing()])
        if kind == SCALAR:
            return random.choice([*self.schema.constants, *self.numbers])
        makers = self.schema.makers.get(kind)
        return self._call(random.choice(makers), {}, depth - 1) if makers and depth else None


def nudged(term: Term, columns: Columns) -> Term:
    """`term` with one or more of its constants moved a little. Its places stay as they are."""
    if not is_call(term) or term[0] in ("spot", "nearest"):
        return term
    function, *arguments = term
    movable = [
        index
        for index, each in enumerate(arguments)
        if isinstance(each, float) or (is_call(each) and each[0] not in ("spot", "nearest"))
    ]
    for index in set(random.choices(movable, k=random.randint(1, 2))) if movable else ():
        old = arguments[index]
        if is_call(old):
            arguments[index] = nudged(old, columns)
        elif function == "count":
            arguments[index] = old + random.choice([-2, -1, 1, 2])
        elif math.isfinite(old):
            is_bound = function in ("is_greater", "is_less", "limit")
            scale = columns(arguments[0]).std() if is_bound else max(abs(old), 1)
            step = random.gauss(0, scale * random.choice([0.05, 0.15, 0.4]))
            arguments[index] = rounded(round(old + step, 2))
    return (function, *arguments)


def _before(term: Term) -> Term:
    """The same term, one frame earlier."""
    if is_call(term):
        return (term[0], *map(_before, term[1:]))
    return "frame3" if term == "frame4" else term
