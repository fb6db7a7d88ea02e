"""Names for nodes that say what they hold: `me`, `thing_below`, `thing_speed_down`."""

from itertools import count
from typing import Any

from deap_xai.mage.genome import Argument
from deap_xai.mage.joystick import AXES
from deap_xai.mage.schema import Schema, is_free_name

_LONGEST = 36
ANYWHERE = (1.0, 99.0, 1.0, 99.0)
"""The box of a spot that is not the player's."""
PATTERNS = {
    "spot": "me",
    "nearest": "thing",
    "count": "filled",
    "row": "{0}_row",
    "column": "{0}_column",
    "rows_below": "{0}_below",
    "columns_right": "{0}_right",
    "speed_down": "{0}_speed_down",
    "speed_right": "{0}_speed_right",
    "passes_below": "{1}_passes_below",
    "passes_right": "{1}_passes_right",
    "limit": "{0}_limited",
    "magnitude": "{0}_size",
    "is_greater": "{0}_high",
    "is_less": "{0}_low",
    "multiply": "{0}_by_{1}",
}
"""For each function that the search calls, a name from those of its arguments."""


class Namer:
    """Gives each call of one graph its own name. Name a call's arguments first."""

    def __init__(self, schema: Schema) -> None:
        self._names: dict[Any, str] = {}
        self._taken = {*schema.inputs, *schema.functions, *AXES}

    def argument(self, term: Any) -> Argument:
        return self._names.get(term, term)

    def name(self, call: Any) -> str:
        function, *arguments = call
        pattern = PATTERNS.get(function, f"{function}_value")
        wish = pattern.format(*map(self.argument, arguments))
        if function == "count":
            wish += _box_name(*arguments[3:])
        elif function == "spot" and arguments[2:6] == list(ANYWHERE):
            wish = "spotted"
        if "frame3" in arguments:
            wish += "_before"
        if len(wish) > _LONGEST or not is_free_name(wish):
            wish = "product" if function == "multiply" else f"{function}_value"
        choices = (f"{wish}{number if number > 1 else ''}" for number in count(1))
        self._names[call] = name = next(each for each in choices if each not in self._taken)
        self._taken.add(name)
        return name


def _box_name(*sides: Any) -> str:
    if not all(isinstance(side, float) for side in sides):
        return ""
    top, bottom, left, right = sides
    words = [_side(top + bottom, "above", "below"), _side(left + right, "left", "right")]
    return "_".join(["", *(list(filter(None, words)) or ["around"])])


def _side(twice_the_middle: float, before: str, after: str) -> str:
    return before if twice_the_middle < -3 else after if twice_the_middle > 3 else ""
