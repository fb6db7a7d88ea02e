"""The values of terms, sums and clauses on one bitboard.

A term's row is: kind, first move + 8 * second move, table row or callback address, weight.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import int64
from numpy import uint64 as u64
from numpy.typing import NDArray

from deap_xai.tasks.game2048.bitboard import Slides, inlined, line, pushed, slid_rows, transposed
from deap_xai.tasks.game2048.game import DECIMALS

CONSTANT, GAIN, GAINS, CAN_MOVE, SORTED, UNSORTED, LINES, RIM_LINES, CALLBACK = range(9)
VALUED_MOVE, NO_MOVE = 4, 5
UNIT = 2 * 10**DECIMALS  # Twice the weights' own, so that a halved property stays whole.

Rows = NDArray[int64]
View = NDArray[u64]
"""A board seen once for all its terms: at 2 * move the board after it, then its points."""


class Memory(NamedTuple):
    slides: Slides
    lines: NDArray[np.int32]
    """Each line property's value on each line."""
    folded: NDArray[int64]
    """Room for each formula's line terms summed into two tables, for outer and inner lines."""
    views: NDArray[u64]
    """Room for two `View`s."""
    failed_on: NDArray[u64]
    """Where a board property writes the board that it failed on."""


@intrinsic
def _call(typing_context: Any, address: Any, board: Any, failed_on: Any) -> Any:
    """Call `int64 (uint64 board, uint64 *failed_on)` by address, which numba's cache allows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        function = builder.inttoptr(arguments[0], ir.FunctionType(word, [word, word]).as_pointer())
        return builder.call(function, arguments[1:])

    return types.int64(types.int64, types.uint64, types.uintp), generate


@inlined
def look(board: u64, slides: Slides, view: View) -> bool:
    """Fill `view`, and say whether any move is legal."""
    left, right, across = slid_rows(board, slides)
    up, down, along = slid_rows(transposed(board), slides)
    view[0], view[2], view[4], view[6] = transposed(up), right, transposed(down), left
    view[1] = view[5] = along
    view[3] = view[7] = across
    view[2 * NO_MOVE] = board
    return (left != board) | (right != board) | (up != down) | (along > 0)


@inlined
def is_legal(move: int, view: View) -> bool:
    return view[u64(2 * move)] != view[2 * NO_MOVE]


@inlined
def over_rows(board: u64, table: Any, inner: Any) -> int64:
    outer_rows = table[line(board, 0)] + table[line(board, 3)]
    return outer_rows + inner[line(board, 1)] + inner[line(board, 2)]


@inlined
def term_value(program: Rows, row: int, view: View, valued: int, memory: Memory) -> int64:
    kind, moves = program[u64(row), 0], program[u64(row), 1]
    if kind == CONSTANT:
        return int64(1)
    first = valued if moves & 7 == VALUED_MOVE else moves & 7
    second = valued if moves >> 3 == VALUED_MOVE else moves >> 3
    board, moved, points = view[2 * NO_MOVE], view[u64(2 * first)], int64(view[u64(2 * first + 1)])
    if kind == GAIN:
        return points
    if kind == GAINS:
        return (points + pushed(moved, second, memory.slides)[1]) * (moved != board)
    if kind == CAN_MOVE:
        again = second == NO_MOVE or pushed(moved, second, memory.slides)[0] != moved
        return int64(again & (moved != board))
    if kind == CALLBACK:
        return _call(program[row, 2], moved, memory.failed_on.ctypes.data)  # type: ignore[call-arg]
    table = memory.lines[program[row, 2]]
    if kind == LINES:
        return over_rows(moved, table, table) + over_rows(transposed(moved), table, table)
    if kind == RIM_LINES:
        columns = transposed(moved)
        rows = table[line(moved, 0)] + table[line(moved, 3)]
        return rows + table[line(columns, 0)] + table[line(columns, 3)]
    now, then = (board, moved) if first % 2 == 0 else (transposed(board), transposed(moved))
    falls = over_rows(then, table, table) < over_rows(now, table, table)
    return int64(falls if kind == UNSORTED else moved != board and not falls)


@inlined
def sum_value(program: Rows, head: int, view: View, memory: Memory) -> int64:
    total = int64(0)
    row, last = head, head + program[u64(head), 0]
    while row < last:
        row += 1
        total += program[u64(row), 3] * term_value(program, row, view, NO_MOVE, memory)
    return total


@inlined
def holds(program: Rows, clause: int, view: View, memory: Memory) -> bool:
    test = clause + 1
    while test < clause + program[u64(clause), 0]:
        total = sum_value(program, test, view, memory)
        if not (program[u64(test), 1] >> (int64(total >= 0) + int64(total > 0))) & 1:
            return False
        test += 1 + program[u64(test), 0]
    return True
