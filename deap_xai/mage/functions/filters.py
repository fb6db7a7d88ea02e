"""Image functions of a pixel's neighbourhood: morphology, edges and blur."""

import cv2
import numpy as np

from deap_xai.mage.functions.pixels import white
from deap_xai.mage.functions.scalars import clamp
from deap_xai.mage.library import Image, from_paper

_SQUARE = np.ones((3, 3), np.uint8)
_CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8)


@from_paper("erosion")
def erode(image: Image, size: float | None = None) -> Image:
    """The darkest pixel nearby: bright things shrink."""
    return _morphology(image, cv2.MORPH_ERODE, size)


@from_paper("dilation")
def dilate(image: Image, size: float | None = None) -> Image:
    """The brightest pixel nearby: bright things grow."""
    return _morphology(image, cv2.MORPH_DILATE, size)


@from_paper("opening")
def opening(image: Image, size: float | None = None) -> Image:
    """Erode, then dilate: small bright things vanish."""
    return _morphology(image, cv2.MORPH_OPEN, size)


@from_paper("closing")
def closing(image: Image, size: float | None = None) -> Image:
    """Dilate, then erode: small dark things vanish."""
    return _morphology(image, cv2.MORPH_CLOSE, size)


@from_paper("tophat")
def tophat(image: Image, size: float | None = None) -> Image:
    """The image minus its opening: only small bright things remain."""
    return _morphology(image, cv2.MORPH_TOPHAT, size)


@from_paper("bothat")
def bottomhat(image: Image, size: float | None = None) -> Image:
    """The closing minus the image: only small dark things remain, as bright ones."""
    return _morphology(image, cv2.MORPH_BLACKHAT, size)


@from_paper("morphogradient")
def outline(image: Image, size: float | None = None) -> Image:
    """The dilation minus the erosion: a band along every edge."""
    return _morphology(image, cv2.MORPH_GRADIENT, size)


@from_paper("morpholaplace")
def halo(image: Image, size: float | None = None) -> Image:
    """Dilation + erosion - twice the image: a band on the dark side of every edge."""
    if size != size:
        return white(image)
    return cv2.subtract(dilate(image, size) - image, image - erode(image, size))


@from_paper("sobelx")
def sobel_x(image: Image, border: float = 0.0) -> Image:
    """How much brighter the left neighbours are than the right ones."""
    return _eighth(_slope(image, 1, 0, border), -1)


@from_paper("sobely")
def sobel_y(image: Image, border: float = 0.0) -> Image:
    """How much brighter the neighbours above are than those below."""
    return _eighth(_slope(image, 0, 1, border), -1)


@from_paper("sobelm")
def sobel(image: Image, border: float = 0.0) -> Image:
    """The strength of the edge, in any direction."""
    across = _slope(image, 1, 0, border).astype(np.float32)
    down = _slope(image, 0, 1, border).astype(np.float32)
    return _eighth(np.sqrt(across * across + down * down), 1)


@from_paper("gaussian")
def blur(image: Image, border: float = 0.0, strength: float = -1.0) -> Image:
    """A Gaussian blur with a sigma of 1, 2 or 3 for a strength below, at or above 0."""
    sigma = 1 if strength < 0 else 2 if strength == 0 else 3
    reach = 2 * sigma
    padded = _padded(image, reach, border).astype(np.float32)
    blurred = cv2.GaussianBlur(padded, (2 * reach + 1, 2 * reach + 1), sigma)
    return cv2.convertScaleAbs(blurred[reach:-reach, reach:-reach])


def _morphology(image: Image, operation: int, size: float | None) -> Image:
    """Nearby means a diamond of an odd size from 3 to 13, or without a size a 3 by 3 square."""
    if size is None:
        return cv2.morphologyEx(image, operation, _SQUARE)
    if size != size:
        return white(image)
    # A cross applied again and again is a diamond, at half the cost.
    return cv2.morphologyEx(image, operation, _CROSS, iterations=round(clamp(size, 3, 13)) // 2)


def _padded(image: Image, width: int, border: float) -> Image:
    """A border below 0 wraps around, one above 0 mirrors, and any other repeats the edge."""
    unwrapped = cv2.BORDER_REFLECT_101 if border > 0 else cv2.BORDER_REPLICATE
    kind = cv2.BORDER_WRAP if border < 0 else unwrapped
    return cv2.copyMakeBorder(image, width, width, width, width, kind)


def _slope(image: Image, across: int, down: int, border: float) -> np.ndarray:
    return cv2.Sobel(_padded(image, 1, border), cv2.CV_16S, across, down)[1:-1, 1:-1]


def _eighth(slope: np.ndarray, sign: int) -> Image:
    """Rounds halves to even, and makes negative levels black."""
    return cv2.addWeighted(slope, sign / 8, slope, 0, 0, dtype=cv2.CV_8U)
