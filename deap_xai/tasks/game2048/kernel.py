"""Plays flattened rule lists (see `rules.flat`) on bitboards.

numba's cache notices changes only in the file of a cached function. After editing `bitboard`,
`terms` or `formulas`, delete the `__pycache__` beside them.
"""

from typing import Any

import numpy as np
from numpy import int64
from numpy import uint64 as u64
from numpy.typing import NDArray

from deap_xai.rules.flat import BEST
from deap_xai.tasks.game2048.bitboard import (
    Slides,
    compiled,
    has_level,
    inlined,
    opening,
    top_level,
    with_new_tile,
)
from deap_xai.tasks.game2048.formulas import best_move, fold
from deap_xai.tasks.game2048.terms import (
    NO_MOVE,
    UNIT,
    Memory,
    Rows,
    View,
    holds,
    is_legal,
    look,
    sum_value,
)


@inlined
def _decide(program: Rows, view: View, skip: bool, four_chance: float, memory: Memory) -> Any:
    """The move, the entry that gave it, and that entry's first true clause."""
    row = entry = formulas = 0
    while True:
        action, clauses = program[u64(row), 1], program[u64(row), 2]
        legal = not skip or action == BEST or is_legal(action, view)
        true_clause, clause_row = -1, row + 1
        for clause in range(clauses if legal else 0):
            if holds(program, clause_row, view, memory):
                true_clause = clause
                break
            clause_row += program[u64(clause_row), 0]
        if true_clause >= 0 or clauses == 0:
            if action == BEST:
                head, board = row + program[row, 3], view[2 * NO_MOVE]
                action = best_move(program, head, formulas, board, four_chance, memory, None)
            elif not legal:
                action = 0
                while action < 3 and not is_legal(action, view):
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
                held = (
                    clause == true_clause if settled else holds(program, clause_row, view, memory)
                )
                counts[u64(place - 2 * clause - 1)] += held
                counts[u64(place - 2 * clause - 2)] += held * points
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
    fold(program, memory)
    counting, tracing = len(counts) > 0, len(steps) > 0
    for game in range(len(seeds)):
        board, state = opening(seeds[game], start)
        score, moves = int64(0), 0
        playing = top_level(board) < stop_level and look(board, slides, view)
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
            playing = not has_level(board, stop_level) and look(board, slides, view)
        results[0, game], results[1, game] = score, moves
        results[2, game], results[3, game] = 1 << top_level(board), int64(board)


@compiled
def decide_each(
    program: Rows, boards: NDArray[u64], skip: bool, four_chance: float, memory: Memory, out: Any
) -> None:
    fold(program, memory)
    for index, board in enumerate(boards):
        look(board, memory.slides, memory.views[0])
        out[index] = _decide(program, memory.views[0], skip, four_chance, memory)[0]


@compiled
def value_moves(
    program: Rows, boards: NDArray[u64], four_chance: float, memory: Memory, out: Any
) -> None:
    """Each move's value on each board, under a program that is one `best(...)`."""
    fold(program, memory)
    for index, board in enumerate(boards):
        best_move(program, 1, 0, board, four_chance, memory, out[index])


@compiled
def sum_each(total: Rows, boards: NDArray[u64], memory: Memory, out: Any) -> None:
    for index, board in enumerate(boards):
        look(board, memory.slides, memory.views[0])
        out[index] = sum_value(total, 0, memory.views[0], memory) / UNIT
