"""2048 and rule lists written the obvious way, sharing no logic with the package.

The tests hold the kernel to this, and the benchmark times the kernel against it.
"""

import operator
import random
from fractions import Fraction
from math import log2

from deap_xai.rules.model import Best, Flag

MOVES = ["up", "right", "down", "left"]
OPERATORS = {"<": operator.lt, ">": operator.gt, "==": operator.eq, "!=": operator.ne}


def merge_left(row):
    tiles = [tile for tile in row if tile]
    merged, points, index = [], 0, 0
    while index < len(tiles):
        if index + 1 < len(tiles) and tiles[index] == tiles[index + 1]:
            merged.append(2 * tiles[index])
            points += 2 * tiles[index]
            index += 2
        else:
            merged.append(tiles[index])
            index += 1
    return merged + [0] * (4 - len(merged)), points


def columns(board):
    return [list(column) for column in zip(*board, strict=True)]


def push(board, move):
    lines = columns(board) if move in ("up", "down") else board
    step = -1 if move in ("right", "down") else 1
    result, points = [], 0
    for line in lines:
        merged, gained = merge_left(line[::step])
        result.append(merged[::step])
        points += gained
    return (columns(result) if move in ("up", "down") else result), points


def is_legal(board, move):
    return push(board, move)[0] != board


def empty(board):
    return [(r, c) for r in range(4) for c in range(4) if not board[r][c]]


def with_tile(board, cell, tile):
    board = [list(row) for row in board]
    board[cell[0]][cell[1]] = tile
    return board


def count_sorted(board, move):
    lines = board if move in ("up", "down") else columns(board)
    lines = [[tile for tile in line if tile] for line in lines]
    return sum(line == sorted(line) or line == sorted(line, reverse=True) for line in lines)


def level(tile):
    return int(log2(tile)) if tile else 0


def neighbours(line):
    return [(line[index], line[index + 1]) for index in range(len(line) - 1)]


def grain(line):
    rises = sum(b - a for a, b in neighbours(line) if b > a)
    return min(rises, sum(a - b for a, b in neighbours(line) if a > b))


def over_levels(function):
    return lambda board: sum(function(list(map(level, line))) for line in board + columns(board))


def over_pairs(function):
    return over_levels(
        lambda line: sum(function(*pair) for pair in neighbours([n for n in line if n]))
    )


def largest_among(rows_and_columns):
    def found(board):
        top = max(map(max, board))
        return any(
            board[r][c] == top
            for r in range(4)
            for c in range(4)
            if rows_and_columns((r in (0, 3), c in (0, 3)))
        )

    return found


STATE_PROPERTIES = {
    "largest_in_corner": largest_among(all),
    "largest_at_side": largest_among(any),
    "empty_cells": lambda board: len(empty(board)),
    "clutter": lambda board: sum(level(tile) for row in board for tile in row),
    "mass": lambda board: sum(level(tile) ** 2 for row in board for tile in row),
    "merges": over_pairs(lambda a, b: a == b),
    "merge_mass": over_pairs(lambda a, b: a * b if a == b else 0),
    "near_merges": over_pairs(lambda a, b: a * (b == a + 1) + b * (a == b + 1)),
    "roughness": over_pairs(lambda a, b: abs(a - b)),
    "steepness": over_levels(lambda line: sum(abs(a - b) for a, b in neighbours(line))),
    "mass_steepness": over_levels(lambda line: sum(abs(a**2 - b**2) for a, b in neighbours(line))),
    "disorder": over_levels(grain),
    "mass_disorder": over_levels(lambda line: grain([each**2 for each in line])),
    "unsorted_clutter": over_levels(
        lambda line: sum(line) * (sorted(line) not in (line, line[::-1]))
    ),
    "anchored_lines": over_levels(lambda line: any(line) and max(line) in (line[0], line[-1])),
    "split_pairs": over_levels(
        lambda line: sum(
            line[i]
            for i in range(4)
            for j in range(i, 4)
            if line[i] == line[j] and any(line[i + 1 : j])
        )
    ),
    "rim_mass": lambda board: sum(
        level(board[r][c]) ** 2 * ((r in (0, 3)) + (c in (0, 3)))
        for r in range(4)
        for c in range(4)
    ),
}


def ask(board, name, moves):
    if name in STATE_PROPERTIES:
        return STATE_PROPERTIES[name](push(board, moves[0])[0] if moves else board)
    after, points = push(board, moves[0])
    if name == "score_gain":
        return points
    if name == "score_gains":
        return points + push(after, moves[1])[1] if after != board else 0
    if name == "can_move":
        return after != board and (len(moves) == 1 or is_legal(after, moves[1]))
    falls = count_sorted(after, moves[0]) < count_sorted(board, moves[0])
    return after != board and falls == (name == "will_be_unsorted")


def total(terms, board, move=None):
    result = 0
    for weight, atom in terms:
        value = 1
        if atom:
            value = ask(board, atom.name, [move if m == "move" else m for m in atom.arguments])
        result += value if weight == 1 else Fraction(str(weight)) * value
    return result


def holds(test, board):
    if isinstance(test, Flag):
        return bool(ask(board, *test.atom)) != test.negated
    left, right = total(test.left, board), total(test.right, board)
    return OPERATORS[test.operator](left, right) != test.negated


def move_values(best, board, four_chance=0.1):
    """Each legal move's exact value."""
    values = {move: total(best.formula, board, move) for move in MOVES if is_legal(board, move)}
    fours = Fraction(str(four_chance))
    for move in values if best.lookahead else ():
        after = push(board, move)[0]
        for cell in empty(after):
            for tile, chance in ((2, 1 - fours), (4, fours)):
                following = move_values(Best(best.formula), with_tile(after, cell, tile))
                top = max(following.values(), default=-(10**9))
                values[move] += chance * top / len(empty(after))
    return values


def decide(rules, board, skip):
    """The move, and the index of the entry that gave it."""
    for index, action in enumerate(rules.actions):
        if index < len(rules.entries):
            clauses = rules.entries[index].clauses
            if not any(all(holds(test, board) for test in clause) for clause in clauses):
                continue
        if isinstance(action, Best):
            values = move_values(action, board)
            return max(values, key=values.get), index
        if not skip or is_legal(board, action):
            return action, index
    return next(move for move in MOVES if is_legal(board, move)), len(rules.entries)


def play(rules, seed, skip=False, stop_at=2048):
    """The points, moves and highest tile of one game, with Python's own random tiles."""
    dealer = random.Random(seed)
    board = [[0] * 4 for _ in range(4)]
    for _ in range(2):
        board = with_tile(board, dealer.choice(empty(board)), 2)
    score = moves = 0
    while max(map(max, board)) < stop_at and any(is_legal(board, move) for move in MOVES):
        after, points = push(board, decide(rules, board, skip)[0])
        score, moves = score + points, moves + 1
        if after == board:
            break
        board = with_tile(after, dealer.choice(empty(after)), 4 if dealer.random() < 0.1 else 2)
    return score, moves, max(map(max, board))
