"""`best(formula)` on a bitboard. A formula's line terms are folded into two tables first."""

from typing import Any

import numpy as np
from numpy import int64
from numpy import uint64 as u64

from deap_xai.rules.flat import BEST
from deap_xai.tasks.game2048.bitboard import (
    Slides,
    compiled,
    count,
    empty_cells,
    inlined,
    pushed,
    slid_rows,
    transposed,
)
from deap_xai.tasks.game2048.game import DEAD_BOARD
from deap_xai.tasks.game2048.terms import (
    GAIN,
    LINES,
    RIM_LINES,
    UNIT,
    VALUED_MOVE,
    Memory,
    Rows,
    View,
    look,
    over_rows,
    term_value,
)

_DEAD = 2 * DEAD_BOARD
_NONE = -(2**62)


@inlined
def _folds(program: Rows, row: int) -> bool:
    """Whether a formula's term is in its tables, or is the points of the move."""
    kind = program[row, 0]
    return program[row, 1] & 7 == VALUED_MOVE and (kind == GAIN or LINES <= kind <= RIM_LINES)


@compiled
def fold(program: Rows, memory: Memory) -> None:
    """Sum the line terms of each formula into its tables."""
    entry = formula = 0
    while entry < len(program):
        if program[entry, 1] == BEST:
            outer, inner = memory.folded[2 * formula], memory.folded[2 * formula + 1]
            for index in range(65536):
                outer[index] = inner[index] = 0
            for row in range(entry + program[entry, 3] + 1, entry + program[entry, 0]):
                if _folds(program, row) and program[row, 0] != GAIN:
                    table, weight = memory.lines[program[row, 2]], program[row, 3]
                    inner_weight = weight if program[row, 0] == LINES else 0
                    for index in range(65536):
                        outer[index] += weight * table[index]
                        inner[index] += inner_weight * table[index]
            formula += 1
        entry += program[entry, 0]


@compiled
def _unfolded(program: Rows, head: int, view: View, move: int, memory: Memory) -> int64:
    total = int64(0)
    for row in range(head + 1, head + 1 + program[head, 0]):
        if not _folds(program, row):
            total += program[row, 3] * term_value(program, row, view, move, memory)
    return total


@inlined
def _both_ways(rows: u64, gain_weight: int64, outer: Any, inner: Any, slides: Slides) -> Any:
    """The folded values of sliding `rows` left and right; `_NONE` where that is illegal."""
    left, right, points = slid_rows(rows, slides)
    gain = gain_weight * points
    to_left = gain + over_rows(left, outer, inner) + over_rows(transposed(left), outer, inner)
    to_right = gain + over_rows(right, outer, inner) + over_rows(transposed(right), outer, inner)
    return (to_left if left != rows else _NONE), (to_right if right != rows else _NONE)


@inlined
def _plain_values(program: Rows, head: int, board: u64, formula: Any, memory: Memory) -> Any:
    """A formula's value for up, right, down and left."""
    gain_weight, has_rest, outer, inner = formula
    left, right = _both_ways(board, gain_weight, outer, inner, memory.slides)
    up, down = _both_ways(transposed(board), gain_weight, outer, inner, memory.slides)
    if has_rest:
        view = memory.views[1]
        look(board, memory.slides, view)
        up += _unfolded(program, head, view, 0, memory)
        right += _unfolded(program, head, view, 1, memory)
        down += _unfolded(program, head, view, 2, memory)
        left += _unfolded(program, head, view, 3, memory)
    return up, right, down, left


@compiled
def best_move(
    program: Rows, head: int, index: int, board: u64, four_chance: float, memory: Memory, shown: Any
) -> int:
    """The move that the `index`-th formula chooses. Fills `shown`, if any, with the values."""
    gain_weight, has_rest = int64(0), False
    for row in range(head + 1, head + 1 + program[head, 0]):
        has_rest |= not _folds(program, row)
        if _folds(program, row) and program[row, 0] == GAIN:
            gain_weight += program[row, 3]
    formula = gain_weight, has_rest, memory.folded[2 * index], memory.folded[2 * index + 1]
    values = _plain_values(program, head, board, formula, memory)
    chosen, top, top_average = 0, _NONE // 2, -np.inf
    for move in range(4):
        if values[move] < _NONE // 2:
            continue
        average = float(values[move])
        if program[head, 1]:
            moved = pushed(board, move, memory.slides)[0]
            cells = empty_cells(moved)
            places, twos, fours = int64(count(cells)), int64(0), int64(0)
            while cells:
                cell = cells & (u64(0) - cells)
                cells ^= cell
                two = max(_plain_values(program, head, moved | cell, formula, memory))
                four = max(_plain_values(program, head, moved | (cell + cell), formula, memory))
                twos += two if two > _NONE // 2 else _DEAD
                fours += four if four > _NONE // 2 else _DEAD
            average += ((1 - four_chance) * twos + four_chance * fours) / places
        if average > top_average if program[head, 1] else values[move] > top:
            chosen, top, top_average = move, values[move], average
        if shown is not None:
            shown[move] = average / UNIT
    return chosen
