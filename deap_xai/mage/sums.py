"""Weighted sums: the one kind of node that takes any number of arguments, and has its own text."""

from collections.abc import Callable, Sequence
from typing import Any

from deap_xai.mage.library import SCALAR, Function

_WIDEST = 80


def weighted_sum(*arguments: float) -> float:
    """Each weight times its number, added up, plus a constant."""
    total = 0.0
    for index in range(1, len(arguments), 2):
        total += arguments[index - 1] * arguments[index]
    return total + arguments[-1]


SUM = Function(weighted_sum.__name__, weighted_sum, ((SCALAR,),), SCALAR, repeats=2)
"""Its arguments are a weight and a number for each term, and then the constant."""


def sum_size(arguments: Sequence[Any]) -> int:
    """The number of terms, of which a constant other than 0 is one."""
    return max(1, len(arguments) // 2 + (arguments[-1] != 0))


def is_plain_sum(function: str, arguments: Sequence[Any]) -> bool:
    """Whether a call is a sum with terms, whose weights and constant are literal numbers."""
    literal = all(isinstance(each, float) for each in arguments[::2])
    return function == SUM.name and len(arguments) > 1 and literal


def sum_text(
    arguments: Sequence[Any], text: Callable[[Any], str], indent: str | None = None
) -> str:
    """A plain sum as arithmetic, with each argument as `text` writes it.

    With the `indent` of its line, a long sum has a line for each term.
    """
    terms = zip(arguments[::2], arguments[1::2], strict=False)
    parts = [f"{text(weight)} * {text(number)}" for weight, number in terms]
    if arguments[-1] != 0:
        parts.append(text(arguments[-1]))
    line = " + ".join(parts)
    if indent is not None and len(line) > _WIDEST:
        inner = f"\n{indent}    "
        line = f"({inner}{f'{inner}+ '.join(parts)}\n{indent})"
    return line.replace("+ -", "- ")
