"""The rules of 2048 and the questions about moves, as plain functions.

A board is a 4×4 array of tile values, 0 for empty; a line is one row or column of it. The
kernel's tables are computed from the line functions, and exported policies carry copies of all.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Board = NDArray[np.int64]
Line = Sequence[int]

MOVES = ("up", "right", "down", "left")
UP, RIGHT, DOWN, LEFT = range(4)
TOP_TILE = 32768
DECIMALS = 4
"""Weights are whole multiples of 0.0001, so that formulas are computed in integers."""
DEAD_BOARD = -(10**9) * 10**DECIMALS
"""What lookahead makes of a board with no legal move: a billion points below zero."""


def slide(line: Line) -> tuple[list[int], int]:
    """The line pushed towards its start, and the points that its merges earn."""
    tiles = [tile for tile in line if tile]
    result, points = [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile and tile < TOP_TILE:
            tile += tiles.pop(0)
            points += tile
        result.append(tile)
    return result + [0] * (4 - len(result)), points


def pushed(board: Board, move: int) -> tuple[Board, int]:
    """The board after a move, before the new tile appears, and the points earned."""
    turns = (move + 1) % 4
    lines, points = zip(*map(slide, np.rot90(board, turns).tolist()), strict=True)
    return np.rot90(np.array(lines), -turns), sum(points)


def after(board: Board, move: int) -> Board:
    """The board after a move; the same board if the move is illegal."""
    return pushed(board, move)[0]


def can_move(board: Board, *moves: int) -> bool:
    """Whether each move in turn changes the board."""
    for move in moves:
        board, before = after(board, move), board
        if (board == before).all():
            return False
    return True


def score_gain(board: Board, move: int) -> int:
    """The points that a move earns."""
    return pushed(board, move)[1]


def score_gains(board: Board, first: int, second: int) -> int:
    """The points of two moves in a row, with no tile between; 0 if the first is illegal."""
    if not can_move(board, first):
        return 0
    return score_gain(board, first) + score_gain(after(board, first), second)


def is_sorted(line: Line) -> bool:
    """Whether the tiles ascend or descend, gaps ignored."""
    tiles = [tile for tile in line if tile]
    return sorted(tiles) in (tiles, tiles[::-1])


def sorted_lines_gained(board: Board, move: int) -> int:
    """The change in the number of sorted lines across the direction of a move."""
    now, then = (each if move in (UP, DOWN) else each.T for each in (board, after(board, move)))
    return sum(map(is_sorted, then.tolist())) - sum(map(is_sorted, now.tolist()))


def will_be_sorted(board: Board, move: int) -> bool:
    """Whether a move is legal and leaves at least as many lines across it sorted."""
    return can_move(board, move) and sorted_lines_gained(board, move) >= 0


def will_be_unsorted(board: Board, move: int) -> bool:
    """Whether a move leaves fewer lines across it sorted."""
    return sorted_lines_gained(board, move) < 0


def over_lines(function: Callable[[Line], int], board: Board, rim_only: bool = False) -> int:
    """A line function summed over the rows and the columns, or the outer four of them."""
    stride = 3 if rim_only else 1
    return sum(
        int(function(tuple(line))) for line in board[::stride].tolist() + board.T[::stride].tolist()
    )


def best(
    board: Board, formula: Callable[[Board, int], int], four_chance: float | None = None
) -> int:
    """The legal move with the highest value; ties go to the first of up, right, down, left.

    With `four_chance`, a move's value also has the average, over the tile that then appears, of
    the best following move's value.
    """

    def best_next(board: Board, cell: list[int], tile: int) -> int:
        board = board.copy()
        board[tuple(cell)] = tile
        values = [formula(board, move) for move in range(4) if can_move(board, move)]
        return max(values, default=DEAD_BOARD)

    def value(move: int) -> float:
        if four_chance is None:
            return formula(board, move)
        moved = after(board, move)
        empty = np.argwhere(moved == 0).tolist()
        twos, fours = (sum(best_next(moved, cell, tile) for cell in empty) for tile in (2, 4))
        return formula(board, move) + ((1 - four_chance) * twos + four_chance * fours) / len(empty)

    return max((move for move in range(4) if can_move(board, move)), key=value, default=UP)


def first_legal(board: Board, preferred: int) -> int:
    """`preferred` if it is legal, else the first legal move of up, right, down, left."""
    return next((move for move in (preferred, *range(4)) if can_move(board, move)), preferred)
