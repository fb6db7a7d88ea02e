"""Compiled 2048 on 64-bit boards. Cell (row, column) is nibble 4 * row + column, holding a level.

Everything is unsigned: numba turns a mix of signed and unsigned integers into floats.
"""

from typing import Any

from numba import njit
from numpy import int64
from numpy import uint64 as u64
from numpy.typing import NDArray

# No reference counting: the kernel allocates nothing, and counting costs more than a move.
_FLAGS: dict[str, Any] = {"cache": True, "_nrt": False, "error_model": "numpy"}
compiled: Any = njit(**_FLAGS)
inlined: Any = njit(**_FLAGS, forceinline=True)

Slides = NDArray[u64]
"""For each line: it slid left (bits 0-15), it slid right (16-31), and the points (32 up)."""

_NIBBLES = u64(0x1111_1111_1111_1111)
_LINE = u64(0xFFFF)


@inlined
def line(board: u64, index: int) -> u64:
    return (board >> u64(16 * index)) & _LINE


@inlined
def transposed(board: u64) -> u64:
    swap = (board ^ (board >> u64(12))) & u64(0x0000_F0F0_0000_F0F0)
    board ^= swap ^ (swap << u64(12))
    swap = (board ^ (board >> u64(24))) & u64(0x0000_0000_FF00_FF00)
    return board ^ swap ^ (swap << u64(24))


@inlined
def slid_rows(board: u64, slides: Slides) -> tuple[u64, u64, int64]:
    """The board slid left, slid right, and the points, which are the same both ways."""
    left = right = points = u64(0)
    for row in range(4):
        slid = slides[line(board, row)]
        left |= (slid & _LINE) << u64(16 * row)
        right |= ((slid >> u64(16)) & _LINE) << u64(16 * row)
        points += slid >> u64(32)
    return left, right, int64(points)


@inlined
def pushed(board: u64, move: int, slides: Slides) -> tuple[u64, int64]:
    """The board after a move, before the new tile, and the points."""
    vertical = move % 2 == 0
    start, end, points = slid_rows(transposed(board) if vertical else board, slides)
    result = start if (move + 1) & 2 == 0 else end
    return transposed(result) if vertical else result, points


@inlined
def empty_cells(board: u64) -> u64:
    """The lowest bit of each empty nibble."""
    board |= board >> u64(2)
    return ~(board | board >> u64(1)) & _NIBBLES


@inlined
def count(cells: u64) -> u64:
    """How many cells a mask holds, up to 15."""
    return (cells * _NIBBLES) >> u64(60)


@inlined
def has_level(board: u64, level: int) -> bool:
    return bool(empty_cells(board ^ (u64(level) * _NIBBLES)))


@inlined
def top_level(board: u64) -> int64:
    top = u64(0)
    for cell in range(16):
        top = max(top, (board >> u64(4 * cell)) & u64(15))
    return int64(top)


@inlined
def is_alive(board: u64, slides: Slides) -> bool:
    """Whether any move is legal."""
    if empty_cells(board):
        return True
    return pushed(board, 0, slides)[0] != board or pushed(board, 1, slides)[0] != board


@inlined
def draw(state: u64) -> tuple[u64, u64]:
    """SplitMix64: the generator's next state, and 64 random bits."""
    state += u64(0x9E37_79B9_7F4A_7C15)
    bits = (state ^ (state >> u64(30))) * u64(0xBF58_476D_1CE4_E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D0_49BB_1331_11EB)
    return state, bits ^ (bits >> u64(31))


@inlined
def with_new_tile(board: u64, state: u64, four_chance: float) -> tuple[u64, u64]:
    """A tile on a uniformly chosen empty cell, and the generator's next state."""
    state, bits = draw(state)
    empty = empty_cells(board)
    place = (((bits >> u64(32)) * count(empty)) >> u64(32)) + u64(1)
    # The product holds, in each nibble, the number of empty cells up to it.
    cell = empty_cells((empty * _NIBBLES) ^ (place * _NIBBLES)) & empty
    is_four = int64(bits & u64(0xFFFF_FFFF)) < four_chance * 2.0**32
    return board | (cell << u64(is_four)), state


@inlined
def opening(seed: u64, board: u64) -> tuple[u64, u64]:
    """`board`, or two 2s if it is empty, and the generator's state for the game of `seed`."""
    state = draw(seed)[1]
    if board:
        return board, state
    state, bits = draw(state)
    return with_new_tile(u64(1) << u64(4) * (bits >> u64(60)), state, 0.0)
