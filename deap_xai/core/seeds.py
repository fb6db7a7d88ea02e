"""Episode seeds, in ranges that keep training, validation and held-out play apart."""

import hashlib
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from deap_xai.core.errors import UserError

HELD_OUT_START = 1
VALIDATION_START = 2**30
TRAINING_START = 2**31
_TRAINING_SPAN = 2**31  # Seeds stay below 2**32, which every environment accepts.
_drawing = threading.RLock()  # Runs in two threads take turns with the global generators.


def held_out_seeds(count: int, first: int = HELD_OUT_START) -> range:
    """Seeds that no search ever sees: `first`, `first + 1`, ..."""
    if count < 1:
        raise UserError(f"episodes must be at least 1, not {count}")
    if not 0 <= first <= VALIDATION_START - count:
        raise UserError(
            f"held-out seeds run from 0 to {VALIDATION_START - 1} (searches use the higher "
            f"ones), but {count} episodes from seed {first} were asked for"
        )
    return range(first, first + count)


def validation_seeds(count: int) -> range:
    """Seeds that choose a champion and never breed one."""
    return range(VALIDATION_START, VALIDATION_START + count)


def training_seeds(run_seed: int, count: int, skip: int = 0) -> list[int]:
    """`count` seeds from the run's own endless sequence, after the first `skip`."""
    start = _mixed(run_seed, "episodes") + skip
    return [TRAINING_START + (start + index) % _TRAINING_SPAN for index in range(count)]


@contextmanager
def seeded(*key: object) -> Iterator[None]:
    """Seed the global generators that DEAP uses from `key`; give the caller's state back after."""
    with _drawing:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        seed = _mixed(*key)
        random.seed(seed)
        np.random.seed(seed % 2**32)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _mixed(*key: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest())
