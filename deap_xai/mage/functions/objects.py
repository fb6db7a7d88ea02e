"""Functions about the things in a frame: patches of pixels that differ from a background.

A thing that is not there is at (NaN, NaN), and every number read from it is 0.
"""

import math

import numpy as np
from numba import njit

from deap_xai.mage.functions.scalars import clamp
from deap_xai.mage.library import Image, Place, object_function

Box = tuple[float, float, float, float]
"""Its top, bottom, left and right lines, counted from 1."""
FAINT = 12
"""A pixel within so many grey levels of the background belongs to it."""
SAME_THING = 2.5
"""Centres within so many pixels belong to one thing."""
JUMP = 20
"""No thing moves so many pixels in a step: it has vanished, and this is another."""


@object_function
def spot(
    frame: Image,
    background: Image,
    top: float,
    bottom: float,
    left: float,
    right: float,
    darkest: float,
    lightest: float,
) -> Place:
    """Where the thing with these greys is, in this box."""
    return _centre(frame, background, (top, bottom, left, right), (darkest, lightest))


@object_function
def nearest(
    frame: Image, background: Image, place: Place, darkest: float = 0.0, lightest: float = 255.0
) -> Place:
    """Where the nearest other thing is, of those with these greys."""
    return _nearest(frame, background, place, darkest, lightest)


@object_function
def count(
    frame: Image,
    background: Image,
    place: Place,
    top: float,
    bottom: float,
    left: float,
    right: float,
) -> float:
    """How many pixels of things are in this box, whose sides are counted from the place."""
    return _count(frame, background, box_around(place, top, bottom, left, right))


@object_function
def row(place: Place) -> float:
    """The place's row."""
    return _or_zero(place[0])


@object_function
def column(place: Place) -> float:
    """The place's column."""
    return _or_zero(place[1])


@object_function
def rows_below(place: Place, other: Place) -> float:
    """How far the place is below the other."""
    return _or_zero(place[0] - other[0])


@object_function
def columns_right(place: Place, other: Place) -> float:
    """How far the place is to the right of the other."""
    return _or_zero(place[1] - other[1])


@object_function
def speed_down(now: Place, before: Place) -> float:
    """How many rows a thing has moved down; 0 if it has jumped."""
    return _step(now, before)[0]


@object_function
def speed_right(now: Place, before: Place) -> float:
    """How many columns a thing has moved to the right; 0 if it has jumped."""
    return _step(now, before)[1]


@object_function
def passes_below(background: Image, now: Place, before: Place, other: Place) -> float:
    """How far below the other a thing will pass, bouncing at the edges; 0 if it is not coming."""
    down, across = _step(now, before)
    return _miss(now[0], down, other[0], other[1] - now[1], across, background.shape[0])


@object_function
def passes_right(background: Image, now: Place, before: Place, other: Place) -> float:
    """As passes_below, for a thing that rises or falls: how far to the right it will pass."""
    down, across = _step(now, before)
    return _miss(now[1], across, other[1], other[0] - now[0], down, background.shape[1])


@object_function
def limit(value: float, low: float, high: float) -> float:
    """The number, held between the two bounds."""
    return clamp(value, low, high)


@object_function
def magnitude(value: float) -> float:
    """The number without its sign."""
    return abs(value)


@njit(cache=True)
def centres(frame: Image, background: Image, darkest: float, lightest: float) -> list[Place]:
    """The centre of each patch of touching pixels, weighted by their contrast."""
    unseen = frame != background
    found = []
    for start in np.flatnonzero(unseen):
        pending = [divmod(int(start), frame.shape[1])]
        mass = downs = acrosses = 0
        while pending:
            down, across = pending.pop()
            inside = 0 <= down < frame.shape[0] and 0 <= across < frame.shape[1]
            if inside and unseen[down, across]:
                unseen[down, across] = False
                weight = contrast(frame[down, across], background[down, across], darkest, lightest)
                if weight:
                    mass += weight
                    downs += weight * down
                    acrosses += weight * across
                    for neighbour in range(9):
                        pending.append((down + neighbour // 3 - 1, across + neighbour % 3 - 1))
        if mass:
            found.append((downs / mass + 1, acrosses / mass + 1))
    return found


@njit(cache=True)
def contrast(grey: int, behind: int, darkest: float, lightest: float) -> int:
    """How much a pixel stands out; 0 if it is background, or not of these greys."""
    difference = abs(np.int64(grey) - np.int64(behind))
    return int(difference) if difference > FAINT and darkest <= grey <= lightest else 0


@njit(cache=True)
def _centre(frame: Image, background: Image, box: Box, greys: tuple[float, float]) -> Place:
    top, bottom, left, right = box
    mass = downs = acrosses = 0
    for down in _lines(top, bottom, frame.shape[0]):
        for across in _lines(left, right, frame.shape[1]):
            if frame[down, across] != background[down, across]:
                weight = contrast(frame[down, across], background[down, across], *greys)
                mass += weight
                downs += weight * down
                acrosses += weight * across
    return (downs / mass + 1, acrosses / mass + 1) if mass else (math.nan, math.nan)


@njit(cache=True)
def _nearest(
    frame: Image, background: Image, place: Place, darkest: float, lightest: float
) -> Place:
    least, found = math.inf, (math.nan, math.nan)
    for centre in centres(frame, background, darkest, lightest):
        squared = (centre[0] - place[0]) ** 2 + (centre[1] - place[1]) ** 2
        if SAME_THING**2 < squared < least:
            least, found = squared, centre
    return found


@njit(cache=True)
def _count(frame: Image, background: Image, box: Box) -> float:
    top, bottom, left, right = box
    pixels = 0.0
    for down in _lines(top, bottom, frame.shape[0]):
        for across in _lines(left, right, frame.shape[1]):
            pixels += contrast(frame[down, across], background[down, across], 0.0, 255.0) > 0
    return pixels


@njit(cache=True)
def _lines(first: float, last: float, length: int) -> range:
    """The indices of the lines nearest `first` to `last`, counted from 1, that a frame has."""
    if not first <= last:
        return range(0)
    return range(int(min(max(first - 0.5, 0), length)), int(min(max(last + 0.5, 0), length)))


def box_around(place: Place, top: float, bottom: float, left: float, right: float) -> Box:
    return place[0] + top, place[0] + bottom, place[1] + left, place[1] + right


def _or_zero(value: float) -> float:
    return value if value == value else 0.0


def _step(now: Place, before: Place) -> tuple[float, float]:
    down, across = now[0] - before[0], now[1] - before[1]
    return (down, across) if abs(down) + abs(across) < JUMP else (0.0, 0.0)


def _miss(at: float, drift: float, aim: float, gap: float, speed: float, length: int) -> float:
    if not gap * speed > 0:
        return 0.0
    span = max(length - 3, 1)  # A thing has a size, so its centre turns a pixel from the edge.
    unfolded = (at - 2 + drift * gap / speed) % (2 * span)
    return min(unfolded, 2 * span - unfolded) + 2 - aim
