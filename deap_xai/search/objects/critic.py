"""A small neural network that guesses what a state is worth. It teaches, and is never shipped."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from deap_xai.mage.functions.objects import SAME_THING, centres, contrast, spot
from deap_xai.mage.joystick import AXES
from deap_xai.mage.library import Image, Place

Weights = list[np.ndarray]
_THINGS, _FACTS = 3, 11
_NEAR_ROWS, _NEAR_COLUMNS, _CELL = 7, 9, 3
_GRID = 6
_NEAR = 5 + _THINGS * _FACTS
_WHOLE = _NEAR + _NEAR_ROWS * _NEAR_COLUMNS
_VIEW = _WHOLE + _GRID**2
_HIDDEN, _BATCH, _RATE = 64, 256, 2e-3


def views(states: Sequence[Sequence[Any]], player: Sequence[float]) -> np.ndarray:
    """What the critic sees of each state, which is a graph's inputs."""
    seen = [
        _view(now, before, behind, spot(now, behind, *player), spot(before, behind, *player))
        for _, _, before, now, behind, *_ in states
    ]
    return np.hstack([seen, np.array([state[5:] for state in states], np.float32)])


class Critic:
    """Two hidden layers, fitted by Adam. Its weights are changed in place."""

    def __init__(self, weights: Sequence[Any], generator: np.random.Generator) -> None:
        """With no `weights`, it starts from random ones."""
        weights = weights or [
            generator.normal(0, 0.15, (_VIEW + len(AXES), _HIDDEN)),
            np.zeros(_HIDDEN),
            generator.normal(0, math.sqrt(2 / _HIDDEN), (_HIDDEN, _HIDDEN)),
            np.zeros(_HIDDEN),
            generator.normal(0, 0.01, _HIDDEN),
            np.zeros(1),
        ]
        self.weights = [np.array(each, np.float32) for each in weights]
        self._generator, self._steps = generator, 0
        self._moments = [np.zeros((2, *each.shape), np.float32) for each in self.weights]

    def __call__(self, seen: np.ndarray) -> np.ndarray:
        return self._layers(seen)[-1]

    def fit(self, seen: np.ndarray, worth: np.ndarray) -> None:
        """One pass over the states, in a random order."""
        order = self._generator.permutation(len(seen))
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            slopes = self._slopes(seen[rows], worth[rows].astype(np.float32))
            self._steps += 1
            rate = _RATE * math.sqrt(1 - 0.99**self._steps)
            for weight, (mean, square), slope in zip(
                self.weights, self._moments, slopes, strict=True
            ):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope * slope - square)
                weight -= rate * mean / (np.sqrt(square) + 1e-8)

    def _layers(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first_in, first_bias, second_in, second_bias, out, bias = self.weights
        first = np.maximum(seen @ first_in + first_bias, 0)
        second = np.maximum(first @ second_in + second_bias, 0)
        return first, second, second @ out + bias

    def _slopes(self, seen: np.ndarray, worth: np.ndarray) -> Weights:
        """The gradient of half the mean squared error."""
        first, second, guess = self._layers(seen)
        error = (guess - worth) / len(worth)
        at_second = np.outer(error, self.weights[4]) * (second > 0)
        at_first = at_second @ self.weights[2].T * (first > 0)
        hidden = [seen.T @ at_first, at_first.sum(0), first.T @ at_second, at_second.sum(0)]
        return [*hidden, error @ second, error.sum(keepdims=True)]


@njit(cache=True)
def advantages(
    rewards: np.ndarray, ends: np.ndarray, worth: np.ndarray, discount: float, trust: float
) -> np.ndarray:
    """How much better each step went than `worth` foresaw: GAE, with `trust` as its lambda."""
    found = np.zeros(len(rewards))
    later = following = 0.0
    for step in range(len(rewards) - 1, -1, -1):
        onward = 0.0 if ends[step] else discount
        later = rewards[step] + onward * (following + trust * later) - worth[step]
        found[step], following = later, worth[step]
    return found


@njit(cache=True)
def _view(now: Image, before: Image, background: Image, me: Place, was: Place) -> np.ndarray:
    """The player, the nearest things, a grid around the player and one over the whole frame."""
    seen = np.zeros(_VIEW, np.float32)
    height, width = now.shape
    is_there = me[0] == me[0]
    row, column = me if is_there else (height / 2, width / 2)
    seen[0], seen[1], seen[2] = 2 * row / height - 1, 2 * column / width - 1, is_there
    if is_there and was[0] == was[0]:
        seen[3], seen[4] = math.tanh((row - was[0]) / 6), math.tanh((column - was[1]) / 6)
    earlier = centres(before, background, 0.0, 255.0)
    others = []
    for r, c in centres(now, background, 0.0, 255.0):
        distance = math.hypot(r - row, c - column)
        if distance > SAME_THING:
            others.append((distance, r, c))
    others.sort()
    for index in range(min(len(others), _THINGS)):
        _, r, c = others[index]
        least, down, across = 12.0, 0.0, 0.0
        for old_r, old_c in earlier:
            moved = math.hypot(r - old_r, c - old_c)
            if moved < least:
                least, down, across = moved, r - old_r, c - old_c
        facts, below, right = seen[5 + index * _FACTS :], r - row, c - column
        facts[:3] = 1.0, 2 * r / height - 1, 2 * c / width - 1
        facts[3:7] = below / 20, right / 30, math.tanh(below / 5), math.tanh(right / 5)
        facts[7:_FACTS] = down / 3, across / 3, math.tanh(down), math.tanh(2 * across)
    for pixel in np.flatnonzero(now != background):
        y, x = pixel // width, pixel % width
        if contrast(now[y, x], background[y, x], 0.0, 255.0):
            near_y = math.floor((y + 1 - row) / _CELL + _NEAR_ROWS / 2)
            near_x = math.floor((x + 1 - column) / _CELL + _NEAR_COLUMNS / 2)
            if 0 <= near_y < _NEAR_ROWS and 0 <= near_x < _NEAR_COLUMNS:
                seen[_NEAR + near_y * _NEAR_COLUMNS + near_x] += 0.1
            seen[_WHOLE + y * _GRID // height * _GRID + x * _GRID // width] += 0.015
    return seen
