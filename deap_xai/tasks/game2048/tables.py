"""Turns the plain functions of a line or a board into what the kernel reads."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain, product
from typing import Any

import numpy as np
from numba import carray, cfunc, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import register_jitable
from numpy.typing import NDArray

from deap_xai.core.errors import UserError
from deap_xai.rules.model import MOVE, Term
from deap_xai.rules.parsing import MAX_FORMULAS
from deap_xai.tasks.game2048 import game, properties, terms
from deap_xai.tasks.game2048.bitboard import Slides
from deap_xai.tasks.game2048.game import Line
from deap_xai.tasks.game2048.packing import TILES, unpacked
from deap_xai.tasks.game2048.properties import StateProperty, ask

_MOVE_CODES = {MOVE: terms.VALUED_MOVE} | {name: code for code, name in enumerate(game.MOVES)}
_MOVE_KINDS = {
    "score_gain": terms.GAIN,
    "score_gains": terms.GAINS,
    "can_move": terms.CAN_MOVE,
    "will_be_sorted": terms.SORTED,
    "will_be_unsorted": terms.UNSORTED,
}


def _all_lines() -> Iterator[Line]:
    """Made anew each time: keeping 65,536 small objects would cost more in garbage collection."""
    return (line[::-1] for line in product(TILES.tolist(), repeat=4))


@cache
def slides() -> Slides:
    """The result of `game.slide` on each line."""
    results = ((*line, points) for line, points in map(game.slide, _all_lines()))
    table = np.fromiter(chain.from_iterable(results), np.int64).reshape(-1, 5)
    levels, places = np.searchsorted(TILES, table[:, :4]), 16 ** np.arange(4)
    mirrored = np.arange(65536).reshape(16, 16, 16, 16).T.ravel()
    left, right = levels @ places, (levels @ places[::-1])[mirrored]
    return (left | right << 16 | table[:, 4] << 32).astype(np.uint64)


@cache
def _tabulated(function: Callable[..., Any]) -> NDArray[np.int32]:
    return np.array([ask(function, line) for line in _all_lines()], dtype=np.int32)


@cache
def _callback(function: Callable[..., Any]) -> Any:
    """`function` as a C function that writes the board to `failed_on` if it goes wrong."""

    def compiled(bits: int, failed_on: Any) -> int:
        board = np.empty((4, 4), np.int64)
        for cell in range(16):
            board[cell // 4, cell % 4] = (1 << (np.int64(bits) >> 4 * cell & 15)) & ~1
        try:
            value = function(board)
            if abs(value * 1) <= 1_000_000 and value == int(value):
                return int(value)
        except Exception:
            pass
        carray(failed_on, 1)[0] = bits
        return 0

    def interpreted(bits: int, failed_on: Any) -> int:
        try:
            return int(ask(function, unpacked(bits)))
        except UserError:
            failed_on[0] = bits
            return 0

    try:
        register_jitable(boundscheck=True)(function)
        signature = types.int64(types.uint64, types.CPointer(types.uint64))
        # A user's function may change unseen by numba's cache.
        return cfunc(signature, cache=function.__module__ == properties.__name__)(compiled).ctypes
    except (NumbaError, UnsupportedBytecodeError):
        word = ctypes.c_uint64
        return ctypes.CFUNCTYPE(ctypes.c_int64, word, ctypes.POINTER(word))(interpreted)


class Tables:
    """The kernel's memory for a set of properties. Each is tabulated when first asked for."""

    def __init__(self, state_properties: Mapping[str, StateProperty]) -> None:
        self._properties = state_properties
        self._rows: dict[Callable[..., Any], int] = {}
        self._called: list[Callable[..., Any]] = []
        self.memory = terms.Memory(
            slides(),
            np.zeros((len(state_properties) + 1, 65536), np.int32),
            np.zeros((2 * MAX_FORMULAS, 65536), np.int64),
            np.zeros((2, 12), np.uint64),
            np.zeros(1, np.uint64),
        )

    def term_row(self, term: Term) -> tuple[int, int, int, int]:
        weight, atom = round(term.weight * terms.UNIT), term.atom
        if atom is None:
            return terms.CONSTANT, 0, 0, weight
        first, second, *_ = *map(_MOVE_CODES.__getitem__, atom.arguments), *[terms.NO_MOVE] * 2
        moves = first + 8 * second
        if kind := _MOVE_KINDS.get(atom.name):
            row = self._row(game.is_sorted) if kind in (terms.SORTED, terms.UNSORTED) else 0
            return kind, moves, row, weight
        function, of_lines, _, rim_only, halved = self._properties[atom.name]
        if of_lines:
            kind = terms.RIM_LINES if rim_only else terms.LINES
            return kind, moves, self._row(function), weight // 2 if halved else weight
        if function not in self._called:
            self._called.append(function)
        address = ctypes.cast(_callback(function), ctypes.c_void_p).value or 0
        return terms.CALLBACK, moves, address, weight

    def raise_any_failure(self) -> None:
        """Report a board property that went wrong inside the kernel."""
        if self._called and self.memory.failed_on[0]:
            board = unpacked(self.memory.failed_on[0])
            self.memory.failed_on[0] = 0
            for function in self._called:
                ask(function, board.copy())
            raise UserError(f"a board property failed once compiled, on {board.tolist()}")

    def _row(self, function: Callable[..., Any]) -> int:
        if function not in self._rows:
            self.memory.lines[len(self._rows)] = _tabulated(function)
            self._rows[function] = len(self._rows)
        return self._rows[function]
