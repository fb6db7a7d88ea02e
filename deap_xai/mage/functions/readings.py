"""Functions that read one number from an image. Greys run from 0 to 1."""

import math

import cv2
import numpy as np

from deap_xai.mage.functions.points import brightest
from deap_xai.mage.functions.scalars import clamp
from deap_xai.mage.library import Image, from_paper


@from_paper("reduce_length")
def pixel_count(image: Image) -> float:
    """The number of pixels, which like every number is at most 1000."""
    return clamp(float(image.size))


@from_paper("reduce_biggestAxis")
def longer_side(image: Image) -> float:
    """The greater of the height and the width."""
    return clamp(float(max(image.shape)))


@from_paper("reduce_smallerAxis")
def shorter_side(image: Image) -> float:
    """The lesser of the height and the width."""
    return clamp(float(min(image.shape)))


@from_paper("reduce_mean")
def mean_grey(image: Image) -> float:
    """The mean grey."""
    return cv2.sumElems(image)[0] / (255 * image.size)


@from_paper("reduce_median")
def median_grey(image: Image) -> float:
    """The median grey."""
    middle = ((image.size - 1) // 2, image.size // 2)
    low, high = _histogram(image).cumsum().searchsorted(middle, "right").tolist()
    return (low + high) / 510


@from_paper("reduce_minimum")
def min_grey(image: Image) -> float:
    """The darkest grey."""
    return image.item(image.argmin()) / 255


@from_paper("reduce_maximum")
def max_grey(image: Image) -> float:
    """The brightest grey."""
    return image.item(image.argmax()) / 255


@from_paper("reduce_std")
def grey_spread(image: Image) -> float:
    """The sample standard deviation of the greys."""
    count, total = image.size, round(cv2.sumElems(image)[0])
    squares = round(cv2.norm(image, cv2.NORM_L2SQR))
    return math.sqrt((count * squares - total * total) / max(count * (count - 1), 1)) / 255


@from_paper("reduce_histMode")
def commonest_grey(image: Image) -> float:
    """The commonest grey; the darkest of them in a tie."""
    return int(_histogram(image).argmax()) / 255


@from_paper("reduce_nColors")
def grey_count(image: Image) -> float:
    """The number of different greys."""
    return float(np.count_nonzero(_histogram(image)))


@from_paper("reduce_propBlack")
def black_share(image: Image) -> float:
    """The share of pixels that are black."""
    return (image.size - cv2.countNonZero(image)) / image.size


@from_paper("reduce_propWhite")
def white_share(image: Image) -> float:
    """The share of pixels that are white."""
    return black_share(~image)


@from_paper("vertical_argmax")
def brightest_row(image: Image) -> float:
    """The row of the brightest pixel."""
    return clamp(float(brightest(image)[0]))


@from_paper("horizontal_argmax")
def brightest_column(image: Image) -> float:
    """The column of the brightest pixel."""
    return clamp(float(brightest(image)[1]))


@from_paper("vertical_relative_argmax")
def brightest_row_relative(image: Image) -> float:
    """The row of the brightest pixel, as a fraction of the height."""
    return brightest(image)[0] / image.shape[0]


@from_paper("horizontal_relative_argmax")
def brightest_column_relative(image: Image) -> float:
    """The column of the brightest pixel, as a fraction of the width."""
    return brightest(image)[1] / image.shape[1]


def _histogram(image: Image) -> np.ndarray:
    return cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()
