"""Boards of tile values as bitboards, and back."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deap_xai.core.errors import UserError
from deap_xai.tasks.game2048.game import TOP_TILE

TILES = np.array([0, *(2**level for level in range(1, 16))])
"""The tile of each level."""
_PLACES = 16 ** np.arange(16, dtype=np.uint64)
_TILES_OF_BYTE = np.array([(low, high) for high in TILES for low in TILES])


def packed(boards: ArrayLike) -> NDArray[np.uint64]:
    """One board or many, as a flat array of bitboards."""
    with suppress(TypeError, ValueError, OverflowError):
        tiles = np.asarray(boards, float)
        levels = np.frexp(tiles / 2)[1] & 15
        if tiles.shape[-2:] == (4, 4) and (TILES.take(levels) == tiles).all():
            return levels.reshape(-1, 16).astype(np.uint64) @ _PLACES
    raise UserError(f"a board is 4×4, of 0 (empty) and powers of two from 2 to {TOP_TILE}")


def unpacked(bitboards: ArrayLike) -> NDArray[np.int64]:
    """Bitboards as 4×4 arrays of tile values."""
    bits = np.asarray(bitboards, "<u8")
    return _TILES_OF_BYTE.take(bits.ravel().view(np.uint8), axis=0).reshape(*bits.shape, 4, 4)
