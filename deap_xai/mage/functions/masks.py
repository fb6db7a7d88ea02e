"""Image functions that pick pixels: by their grey level, or by their row or column."""

from functools import lru_cache

import cv2
import numpy as np

from deap_xai.mage.functions.pixels import white
from deap_xai.mage.functions.readings import mean_grey
from deap_xai.mage.functions.scalars import clamp
from deap_xai.mage.library import Image, from_paper


@from_paper("binarize_manual")
def threshold(image: Image, percent: float | Image = 50.0) -> Image:
    """White where x is above a percentage, or above the mean of a second image."""
    if isinstance(percent, np.ndarray):
        return brighter_than(image, mean_grey(percent))
    if percent != percent:
        return white(image)
    return brighter_than(image, round(clamp(percent, 0, 100)) / 100)


@from_paper("binarize_adaptive")
def threshold_local(image: Image, window: float | None = None, percent: float = 15.0) -> Image:
    """White unless x is a percentage or more below the mean of a window around it."""
    if window != window or percent != percent:
        return white(image)
    width = sum(image.shape) / 16 if window is None else clamp(window, 9, min(image.shape))
    side = round(width) // 2 * 2 + 1
    limits = _window_sums(image, side) * (100 - round(clamp(percent, 0, 100)))
    return cv2.compare(image * _hundredfold_areas(image.shape, side), limits, cv2.CMP_GT)


@from_paper("maskgt")
def brighter_than(image: Image, grey: float = 0.5) -> Image:
    """White where x is above the grey, black elsewhere."""
    return cv2.LUT(image, _between(255 * clamp(grey, 0, 1), 256))


@from_paper("masklt")
def darker_than(image: Image, grey: float = 0.5) -> Image:
    """White where x is below the grey, black elsewhere."""
    return cv2.LUT(image, _between(-1, 255 * clamp(grey, 0, 1)))


@from_paper("maskeqt")
def at_grey(image: Image, grey: float = 0.5) -> Image:
    """White where x is the level nearest to the grey, black elsewhere."""
    level = round(255 * clamp(grey, 0, 1), 0)
    return cv2.LUT(image, _between(level - 1, level + 1))


@from_paper("notmaskbycolor")
def near_grey(image: Image, grey: float) -> Image:
    """White where x is less than one level from the grey, black elsewhere."""
    level = 255 * clamp(grey, 0, 1)
    return cv2.LUT(image, _between(level - 1, level + 1))


@from_paper("notmaskfromtoh")
def keep_rows(image: Image, first: float, last: float) -> Image:
    """Keep the rows from the first to the last, and blacken the rest."""
    return _band(image, 0, first, last, keep=True)


@from_paper("notmaskfromtov")
def keep_columns(image: Image, first: float, last: float) -> Image:
    """Keep the columns from the first to the last, and blacken the rest."""
    return _band(image, 1, first, last, keep=True)


@from_paper("maskfromtoh")
def hide_rows(image: Image, after: float, before: float) -> Image:
    """Blacken the rows strictly between the two."""
    return _band(image, 0, after, before, keep=False)


@from_paper("maskfromtov")
def hide_columns(image: Image, after: float, before: float) -> Image:
    """Blacken the columns strictly between the two."""
    return _band(image, 1, after, before, keep=False)


@from_paper("notmaskfromtoh_relative")
def keep_rows_relative(image: Image, first: float, last: float) -> Image:
    """As keep_rows, with fractions of the height."""
    return keep_rows(image, first * image.shape[0], last * image.shape[0])


@from_paper("notmaskfromtov_relative")
def keep_columns_relative(image: Image, first: float, last: float) -> Image:
    """As keep_columns, with fractions of the width."""
    return keep_columns(image, first * image.shape[1], last * image.shape[1])


@from_paper("maskfromtoh_relative")
def hide_rows_relative(image: Image, after: float, before: float) -> Image:
    """As hide_rows, with fractions of the height."""
    return hide_rows(image, after * image.shape[0], before * image.shape[0])


@from_paper("maskfromtov_relative")
def hide_columns_relative(image: Image, after: float, before: float) -> Image:
    """As hide_columns, with fractions of the width."""
    return hide_columns(image, after * image.shape[1], before * image.shape[1])


def _band(image: Image, axis: int, first: float, last: float, keep: bool) -> Image:
    """Lines count from 1. A band that ends where it starts, or earlier, changes nothing."""
    if first != first or last != last:
        return white(image)
    end = round(clamp(last, 0, image.shape[axis]))
    start = round(clamp(first, 0, end))
    if start == end:
        return image
    masked = image.copy()
    lines = masked.T if axis else masked
    if keep:
        lines[: max(start - 1, 0)] = 0
        lines[end:] = 0
    else:
        lines[start : end - 1] = 0
    return masked


@lru_cache(maxsize=4096)
def _between(low: float, high: float) -> np.ndarray:
    """A table that is white strictly between two levels. The slack absorbs rounding errors."""
    levels = np.arange(256)
    return np.where((levels > low + 1e-9) & (levels < high - 1e-9), 255, 0).astype(np.uint8)


def _window_sums(image: Image, side: int) -> np.ndarray:
    return cv2.boxFilter(
        image, cv2.CV_64F, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT
    )


@lru_cache(maxsize=64)
def _hundredfold_areas(shape: tuple[int, ...], side: int) -> np.ndarray:
    """Windows are cut at the edges, so their areas differ."""
    return 100 * _window_sums(np.ones(shape, np.uint8), side)
