"""A few seconds of random play, which find a game's field, its background and its player."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from deap_xai.mage.functions.objects import FAINT, spot
from deap_xai.mage.library import Image
from deap_xai.tasks.atari.console import Console, Crop, State
from deap_xai.tasks.atari.protocol import SIDE, action_names

_GAMES, _STEPS = 6, 500
_OPENING = 16
"""Steps that are not looked at, as some games start in other colours."""
_LIVELY = 0.04
"""A row belongs to the field if it changes in this share of the steps."""
_PROBE_ACTIONS, _PROBE_STEPS = 600, 3
_SAMPLE = 300


class Discovery(NamedTuple):
    crop: Crop
    background: Image
    """The whole frame, without the things that move."""
    player: tuple[float, ...]
    """The box (top, bottom, left, right, in the whole frame) and greys that `spot` finds it by."""
    glimpses: list[tuple[np.ndarray, int]]
    """Some stacks of frames, each with the action before it."""


@cache
def discover(game: str) -> Discovery:
    """What `game` looks like. It depends on nothing else, not even a seed."""
    generator = random.Random(0)
    console, actions = Console(game, (0, SIDE, 0, SIDE)), len(action_names(game))
    states, frames, played = _random_play(console, actions, generator)
    lively = (frames[1:] != frames[:-1]).any(axis=2).mean(axis=0) > _LIVELY
    starts = generator.sample(states, min(len(states), _PROBE_ACTIONS // actions))
    probes = np.array([[_held(console, state, a) for a in range(actions)] for state in starts])
    steered = (probes != probes[:, :1]).any(axis=1)
    background = _background(frames[::3], steered.any(axis=0))
    background.flags.writeable = False
    rows, columns = _band(steered.any(axis=2).mean(axis=0)), _band(steered.any(axis=1).mean(axis=0))
    first, last = _band(lively)
    field = min(first, rows[0]), max(last, rows[1])
    boxes = [(*field, *columns), (*rows, 1, SIDE), (*field, 1, SIDE)]
    moved = steered.any(axis=(1, 2)) | ~steered.any()
    player = _player(probes[moved], steered[moved], background, boxes)
    steps = range(4, len(frames), max(1, len(frames) // _SAMPLE))
    glimpses = [(frames[step - 3 : step + 1].copy(), played[step]) for step in steps]
    return Discovery((field[0] - 1, field[1], 0, SIDE), background, player, glimpses)


def _background(frames: np.ndarray, steered: np.ndarray) -> Image:
    """The median frame. Where the player idles, its row's grey stands in, if that ever shows."""
    median = np.median(frames, axis=0).astype(np.uint8)
    plain = np.median(median, axis=1, keepdims=True).astype(np.uint8)
    return np.where(steered & ((frames == plain).mean(axis=0) > 0.05), plain, median)


def _random_play(
    console: Console, actions: int, generator: random.Random
) -> tuple[list[State], np.ndarray, list[int]]:
    """States, frames and actions of play that has habits, and so gets further than pure chance."""
    seen = []
    for game in range(_GAMES):
        state, _ = console.start(1 + 5 * game)
        for step in range(_STEPS):
            if step % 100 == 0:
                habits = [generator.expovariate(1) ** 2 for _ in range(actions)]
            if step % 4 == 0:
                (action,) = generator.choices(range(actions), habits)
            state, pixels, _, over = console.step(state, (action,) * 4)
            if step >= _OPENING or over:
                seen.append((state, _frame(pixels), action))
            if over:
                break
    states, frames, played = zip(*seen, strict=True)
    return list(states), np.array(frames), list(played)


def _held(console: Console, state: State, action: int) -> Image:
    """The frame after holding `action` for a moment."""
    for _ in range(_PROBE_STEPS):
        state, pixels, _, _ = console.step(state, (action,) * 4)
    return _frame(pixels)


def _frame(pixels: bytes) -> Image:
    return np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE)


def _band(weights: np.ndarray) -> tuple[int, int]:
    """The first and last line, from 1, that has a quarter of the greatest weight; or all lines."""
    (lines,) = np.nonzero(weights >= weights.max() / 4)
    return int(lines[0]) + 1, int(lines[-1]) + 1


def _grey_ranges(greys: np.ndarray) -> list[tuple[float, float]]:
    shares = [0.15, 0.3, 0.5, 0.7, 0.85, 0.93]
    cuts = sorted(set(np.quantile(greys, shares).round())) if len(greys) else []
    return [(low, high) for low, high in product([0, *cuts], [*cuts, 255]) if low < high]


def _player(
    probes: np.ndarray, steered: np.ndarray, background: Image, boxes: Sequence[tuple[int, ...]]
) -> tuple[float, ...]:
    """Of the spots that follow the joystick nearly as well as any, the largest, with most greys."""
    probes.flags.writeable = False  # As in play, so that numba compiles once for both.
    probe, _, rows, columns = found = np.nonzero(abs(probes.astype(np.int16) - background) > FAINT)
    pixels = np.array([rows + 1, columns + 1, probes[found]])
    is_steered = steered[probe, rows, columns]
    ranges = _grey_ranges(pixels[2, is_steered])
    spots = [tuple(map(float, (*box, *greys))) for box in boxes for greys in ranges]

    def obedience(settings: tuple[float, ...]) -> float:
        places = np.array([[spot(end, background, *settings) for end in ends] for ends in probes])
        moves = np.nan_to_num(places - places[:, :1])
        steady = (moves.mean(axis=0) ** 2).sum()  # What an action does wherever it is taken.
        presence = np.isfinite(places).mean()
        lows, highs = np.reshape(settings, (3, 2, 1)).swapaxes(0, 1)
        is_seen = ((lows <= pixels) & (pixels <= highs)).all(axis=0)
        purity = (is_seen & is_steered).sum() / max(is_seen.sum(), 1)
        return presence * purity**2 * steady**1.5 / ((moves**2).sum(axis=(1, 2)).mean() + 1e-9)

    scores = {settings: obedience(settings) for settings in spots}
    for tolerance, breadth in ((0.85, _area), (0.93, lambda each: each[5] - each[4])):
        best = max(map(scores.__getitem__, spots))
        broadest = max(breadth(each) for each in spots if scores[each] >= tolerance * best)
        spots = [each for each in spots if breadth(each) == broadest]
    return max(spots, key=scores.__getitem__)


def _area(settings: tuple[float, ...]) -> float:
    top, bottom, left, right, *_ = settings
    return (bottom - top + 1) * (right - left + 1)
