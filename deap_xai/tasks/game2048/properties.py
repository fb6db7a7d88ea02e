"""The facts about a 2048 board that a policy can ask for, and how users add their own.

Each is asked of the present board (`roughness`) or of the board after a move (`roughness(left)`).
"""

import inspect
import keyword
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deap_xai.core.errors import UserError
from deap_xai.rules.vocabulary import Property
from deap_xai.tasks.game2048 import game
from deap_xai.tasks.game2048.game import Board, Line

Function = TypeVar("Function", bound=Callable[..., Any])
_WHOLE = int, np.integer, np.bool_


class StateProperty(NamedTuple):
    function: Callable[..., Any]
    of_lines: bool
    boolean: bool = False
    rim_only: bool = False
    halved: bool = False
    """For a fact about single cells, which a row and a column would both count."""


STATE_PROPERTIES: dict[str, StateProperty] = {}
MOVE_PROPERTIES = (
    Property("score_gain", 1, unit="points", meaning="The points that the move earns."),
    Property("score_gains", 2, unit="points", meaning="The points of two moves in a row."),
    Property("can_move", 1, boolean=True, meaning="Whether the move changes the board."),
    Property("can_move", 2, boolean=True, meaning="Whether two moves in a row both do."),
    Property("will_be_sorted", 1, boolean=True, meaning=game.will_be_sorted.__doc__ or ""),
    Property("will_be_unsorted", 1, boolean=True, meaning=game.will_be_unsorted.__doc__ or ""),
)


def line_property(function: Function) -> Function:
    """Add a 2048 property: `function(line)`, summed over the four rows and four columns.

    `line` is a tuple of four tile values, 0 for empty, and the result is an integer. The function
    is tabulated once, so it runs as fast as the built-in properties.
    """
    return _register(StateProperty(function, of_lines=True), function)


def board_property(function: Function) -> Function:
    """Add a 2048 property: `function(board)`, for a 4×4 array of tile values.

    The result is an integer or a Boolean. The function is compiled if numba can compile it, and
    otherwise runs, more slowly, as it is.
    """
    example = np.array([[2, 4, 8, 16], [0, 2, 2, 4], [0, 0, 4, 2], [0, 0, 0, 2]])
    boolean = isinstance(ask(function, example), bool | np.bool_)
    return _register(StateProperty(function, of_lines=False, boolean=boolean), function)


def ask(function: Callable[..., Any], state: Line | Board) -> Any:
    """`function(state)`, with any failure put in the user's terms."""
    limit = 100_000 if isinstance(state, tuple) else 1_000_000
    try:
        value = function(state)
    except Exception as error:
        problem = f"raised {error!r}"
    else:
        if isinstance(value, _WHOLE) and -limit <= value <= limit:
            return value
        problem = f"returned {value!r:.40}, not a Boolean or an integer within ±{limit:,},"
    raise UserError(f"the property {function.__name__} {problem} on {np.array(state).tolist()}")


def _register(property_: StateProperty, function: Function) -> Function:
    name = function.__name__
    built_in = name in STATE_PROPERTIES and STATE_PROPERTIES[name].function.__module__ == __name__
    if built_in or hasattr(game, name) or name in (*game.MOVES, "move", "board", "act", "action"):
        raise UserError(f"the name {name!r} is taken; rename your property")
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UserError("a property needs a name: write it with def")
    plain = getattr(function, "py_func", function)  # The function behind a numba one.
    STATE_PROPERTIES[name] = property_._replace(function=plain)
    return function


def describe(name: str, state_property: StateProperty) -> list[Property]:
    """The two forms in which a rule list can ask for a state property."""
    meaning = (inspect.getdoc(state_property.function) or "").partition("\n")[0]
    return [
        Property(name, arity, state_property.boolean, name, meaning=meaning) for arity in (0, 1)
    ]


def _built_in(**how: bool) -> Callable[[Function], Function]:
    return lambda function: _register(StateProperty(function, of_lines=True, **how), function)


@board_property
def largest_in_corner(board: Board) -> bool:
    """Whether a largest tile is in a corner."""
    return max(board[0, 0], board[0, 3], board[3, 0], board[3, 3]) == board.max()


@board_property
def largest_at_side(board: Board) -> bool:
    """Whether a largest tile is on the rim."""
    return max(board[0].max(), board[3].max(), board[:, 0].max(), board[:, 3].max()) == board.max()


@cache
def levels(line: Line) -> Line:
    """Each tile's power of two, 0 for empty."""
    return tuple([(tile // 2).bit_length() for tile in line])


def masses(line: Line) -> list[int]:
    """Each tile's level squared, so that large tiles count more without drowning the rest."""
    return [level * level for level in levels(line)]


def climb(line: Line) -> int:
    """The summed differences between the four cells of a line."""
    return abs(line[0] - line[1]) + abs(line[1] - line[2]) + abs(line[2] - line[3])


def against_the_grain(line: Line) -> int:
    """The summed rises or the summed falls along a line, whichever is less."""
    return (climb(line) - abs(line[0] - line[3])) // 2


def neighbours(line: Line) -> Iterator[tuple[int, int]]:
    """The levels of each two tiles that have no tile between them."""
    return pairwise(filter(None, levels(line)))


@_built_in(halved=True)
def empty_cells(line: Line) -> int:
    """The number of empty cells."""
    return line.count(0)


@_built_in(halved=True)
def clutter(line: Line) -> int:
    """The summed levels of all tiles; a tile's level is its power of two. Merging lowers it."""
    return sum(levels(line))


@_built_in(halved=True)
def mass(line: Line) -> int:
    """The summed masses of all tiles; a tile's mass is its level squared."""
    return sum(masses(line))


@line_property
def merges(line: Line) -> int:
    """The number of pairs of equal tiles with no tile between them."""
    return sum(first == second for first, second in neighbours(line))


@line_property
def merge_mass(line: Line) -> int:
    """The summed masses of the tiles that could merge, one from each pair."""
    return sum(first * first for first, second in neighbours(line) if first == second)


@line_property
def near_merges(line: Line) -> int:
    """The level of each tile that neighbours its double, summed."""
    return sum(min(pair) for pair in neighbours(line) if abs(pair[0] - pair[1]) == 1)


@line_property
def roughness(line: Line) -> int:
    """The summed differences in level between neighbouring tiles, gaps ignored."""
    return sum(abs(first - second) for first, second in neighbours(line))


@line_property
def steepness(line: Line) -> int:
    """The summed differences in level between neighbouring cells, empty ones included."""
    return climb(levels(line))


@line_property
def mass_steepness(line: Line) -> int:
    """The summed differences in mass between neighbouring cells."""
    return climb(masses(line))


@line_property
def disorder(line: Line) -> int:
    """How far, in levels, the rows and columns are from only rising or only falling."""
    return against_the_grain(levels(line))


@line_property
def mass_disorder(line: Line) -> int:
    """How far, in mass, the rows and columns are from only rising or only falling."""
    return against_the_grain(masses(line))


@line_property
def unsorted_clutter(line: Line) -> int:
    """The summed levels in the rows and columns that both rise and fall."""
    return sum(levels(line)) if against_the_grain(line) else 0


@line_property
def anchored_lines(line: Line) -> int:
    """The number of rows and columns that have their largest tile at an end."""
    return int(max(line[0], line[3]) == max(line) > 0)


@line_property
def split_pairs(line: Line) -> int:
    """The level of each pair of equal tiles in a line with another tile between them, summed."""
    tiles = list(filter(None, levels(line)))
    return sum(level * tiles[index + 2 :].count(level) for index, level in enumerate(tiles[:2]))


@_built_in(rim_only=True)
def rim_mass(line: Line) -> int:
    """The summed masses along the four sides, so corners count twice."""
    return sum(masses(line))
