"""Plays flattened rule lists (see `rules.flat`) on bitboards.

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

from deap_xai.rules.flat import BEST
from deap_xai.tasks.game2048.bitboard import (
    Slides,
    compiled,
    count,
    empty_cells,
    has_level,
    inlined,
    line,
    opening,
    pushed,
    slid_rows,
    top_level,
    transposed,
    with_new_tile,
)
from deap_xai.tasks.game2048.game import DEAD_BOARD, DECIMALS

CONSTANT, GAIN, GAINS, CAN_MOVE, SORTED, UNSORTED, LINES, RIM_LINES, CALLBACK = range(9)
VALUED_MOVE, NO_MOVE = 4, 5
UNIT = 2 * 10**DECIMALS  # Twice the weights' own, so that a halved property stays whole.
_DEAD = 2 * DEAD_BOARD
_NONE = -(2**62)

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
def _look(board: u64, slides: Slides, view: View) -> bool:
    """Fill `view`, and say whether any move is legal."""
    left, right, across = slid_rows(board, slides)
    up, down, along = slid_rows(transposed(board), slides)
    view[0], view[2], view[4], view[6] = transposed(up), right, transposed(down), left
    view[1] = view[5] = along
    view[3] = view[7] = across
    view[2 * NO_MOVE] = board
    return (left != board) | (right != board) | (up != down) | (along > 0)


@inlined
def _is_legal(move: int, view: View) -> bool:
    return view[u64(2 * move)] != view[2 * NO_MOVE]


@inlined
def _over_rows(board: u64, table: Any, inner: Any) -> int64:
    outer_rows = table[line(board, 0)] + table[line(board, 3)]
    return outer_rows + inner[line(board, 1)] + inner[line(board, 2)]


@inlined
def _term(program: Rows, row: int, view: View, valued: int, memory: Memory) -> int64:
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
        return _over_rows(moved, table, table) + _over_rows(transposed(moved), table, table)
    if kind == RIM_LINES:
        columns = transposed(moved)
        rows = table[line(moved, 0)] + table[line(moved, 3)]
        return rows + table[line(columns, 0)] + table[line(columns, 3)]
    now, then = (board, moved) if first % 2 == 0 else (transposed(board), transposed(moved))
    falls = _over_rows(then, table, table) < _over_rows(now, table, table)
    return int64(falls if kind == UNSORTED else moved != board and not falls)


@inlined
def _sum(program: Rows, head: int, view: View, memory: Memory) -> int64:
    total = int64(0)
    row, last = head, head + program[u64(head), 0]
    while row < last:
        row += 1
        total += program[u64(row), 3] * _term(program, row, view, NO_MOVE, memory)
    return total


@inlined
def _holds(program: Rows, clause: int, view: View, memory: Memory) -> bool:
    test = clause + 1
    while test < clause + program[u64(clause), 0]:
        total = _sum(program, test, view, memory)
        if not (program[u64(test), 1] >> (int64(total >= 0) + int64(total > 0))) & 1:
            return False
        test += 1 + program[u64(test), 0]
    return True


@inlined
def _folds(program: Rows, row: int) -> bool:
    """Whether a formula's term is in its tables, or is the points of the move."""
    kind = program[row, 0]
    return program[row, 1] & 7 == VALUED_MOVE and (kind == GAIN or LINES <= kind <= RIM_LINES)


@compiled
def _fold(program: Rows, memory: Memory) -> None:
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
            total += program[row, 3] * _term(program, row, view, move, memory)
    return total


@inlined
def _both_ways(rows: u64, gain_weight: int64, outer: Any, inner: Any, slides: Slides) -> Any:
    """The folded values of sliding `rows` left and right; `_NONE` where that is illegal."""
    left, right, points = slid_rows(rows, slides)
    gain = gain_weight * points
    to_left = gain + _over_rows(left, outer, inner) + _over_rows(transposed(left), outer, inner)
    to_right = gain + _over_rows(right, outer, inner) + _over_rows(transposed(right), outer, inner)
    return (to_left if left != rows else _NONE), (to_right if right != rows else _NONE)


@inlined
def _plain_values(program: Rows, head: int, board: u64, formula: Any, memory: Memory) -> Any:
    """A formula's value for up, right, down and left."""
    gain_weight, has_rest, outer, inner = formula
    left, right = _both_ways(board, gain_weight, outer, inner, memory.slides)
    up, down = _both_ways(transposed(board), gain_weight, outer, inner, memory.slides)
    if has_rest:
        view = memory.views[1]
        _look(board, memory.slides, view)
        up += _unfolded(program, head, view, 0, memory)
        right += _unfolded(program, head, view, 1, memory)
        down += _unfolded(program, head, view, 2, memory)
        left += _unfolded(program, head, view, 3, memory)
    return up, right, down, left


@compiled
def _best(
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


@inlined
def _decide(program: Rows, view: View, skip: bool, four_chance: float, memory: Memory) -> Any:
    """The move, the entry that gave it, and that entry's first true clause."""
    row = entry = formulas = 0
    while True:
        action, clauses = program[u64(row), 1], program[u64(row), 2]
        legal = not skip or action == BEST or _is_legal(action, view)
        true_clause, clause_row = -1, row + 1
        for clause in range(clauses if legal else 0):
            if _holds(program, clause_row, view, memory):
                true_clause = clause
                break
            clause_row += program[u64(clause_row), 0]
        if true_clause >= 0 or clauses == 0:
            if action == BEST:
                head, board = row + program[row, 3], view[2 * NO_MOVE]
                action = _best(program, head, formulas, board, four_chance, memory, None)
            elif not legal:
                action = 0
                while action < 3 and not _is_legal(action, view):
                    action += 1
            return action, entry, true_clause
        formulas += action == BEST
        row += program[u64(row), 0]
        entry += 1


@inlined
def _credit(
    program: Rows, view: View, decision: Any, points: int64, memory: Memory, counts: Any
) -> None:
    """Count a move: 4 actions, then each entry, then moves and points for each clause."""
    action, decided, true_clause = decision
    counts[action] += 1
    counts[4 + decided] += 1
    row = entry = 0
    place = len(counts)  # Clauses are counted from the end, as the entries' number is unknown here.
    while row < len(program):
        clauses, clause_row = program[u64(row), 2], row + 1
        # Deciding has settled every clause up to the true one.
        if entry == decided or (entry > decided and program[u64(row), 1] == action):
            for clause in range(clauses):
                settled = entry == decided and clause <= true_clause
                holds = (
                    clause == true_clause if settled else _holds(program, clause_row, view, memory)
                )
                counts[u64(place - 2 * clause - 1)] += holds
                counts[u64(place - 2 * clause - 2)] += holds * points
                clause_row += program[u64(clause_row), 0]
        place -= 2 * clauses
        row += program[row, 0]
        entry += 1


@compiled
def play(
    program: Rows,
    seeds: NDArray[u64],
    start: u64,
    skip: bool,
    stop_level: int,
    four_chance: float,
    slides: Slides,
    lines: NDArray[np.int32],
    folded: NDArray[int64],
    views: NDArray[u64],
    failed_on: NDArray[u64],
    results: NDArray[int64],
    counts: NDArray[int64],
    steps: NDArray[int64],
) -> None:
    """Play a game for each seed, and fill `results` with points, moves, highest tile, last board.

    `counts` (a row a game) and `steps` (a row a move: board, action, points, entry, clause) are
    filled unless they are empty.
    """
    memory, view = Memory(slides, lines, folded, views, failed_on), views[0]
    _fold(program, memory)
    counting, tracing = len(counts) > 0, len(steps) > 0
    for game in range(len(seeds)):
        board, state = opening(seeds[game], start)
        score, moves = int64(0), 0
        playing = top_level(board) < stop_level and _look(board, slides, view)
        while playing:
            action, entry, clause = decision = _decide(program, view, skip, four_chance, memory)
            moved, points = view[u64(2 * action)], int64(view[u64(2 * action + 1)])
            if counting:
                _credit(program, view, decision, points, memory, counts[game])
            if tracing:
                for column, value in enumerate((int64(board), action, points, entry, clause)):
                    steps[moves, column] = value
            score += points
            moves += 1
            if moved == board:
                break
            board, state = with_new_tile(moved, state, four_chance)
            playing = not has_level(board, stop_level) and _look(board, slides, view)
        results[0, game], results[1, game] = score, moves
        results[2, game], results[3, game] = 1 << top_level(board), int64(board)


@compiled
def decide_each(
    program: Rows, boards: NDArray[u64], skip: bool, four_chance: float, memory: Memory, out: Any
) -> None:
    _fold(program, memory)
    for index, board in enumerate(boards):
        _look(board, memory.slides, memory.views[0])
        out[index] = _decide(program, memory.views[0], skip, four_chance, memory)[0]


@compiled
def value_moves(
    program: Rows, boards: NDArray[u64], four_chance: float, memory: Memory, out: Any
) -> None:
    """Each move's value on each board, under a program that is one `best(...)`."""
    _fold(program, memory)
    for index, board in enumerate(boards):
        _best(program, 1, 0, board, four_chance, memory, out[index])


@compiled
def sum_each(total: Rows, boards: NDArray[u64], memory: Memory, out: Any) -> None:
    for index, board in enumerate(boards):
        _look(board, memory.slides, memory.views[0])
        out[index] = _sum(total, 0, memory.views[0], memory) / UNIT
