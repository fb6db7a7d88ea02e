"""Image functions that treat each pixel alone. Grey level v stands for v / 255."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from deap_xai.mage.library import Image, from_paper


@from_paper("identity")
def same_image(image: Image) -> Image:
    """The image, unchanged."""
    return image


@from_paper("ones")
def white(image: Image) -> Image:
    """A white image of the same size."""
    return np.full(image.shape, 255, np.uint8)


@from_paper("zeros")
def black(image: Image) -> Image:
    """A black image of the same size."""
    return np.zeros(image.shape, np.uint8)


@from_paper("invert")
def invert(image: Image) -> Image:
    """The negative: 1 - x."""
    return ~image


@from_paper("add")
def add_images(first: Image, second: Image) -> Image:
    """The sum, pixel by pixel, at most 1."""
    return cv2.add(first, second)


@from_paper("subtract")
def subtract_images(first: Image, second: Image) -> Image:
    """The first minus the second, pixel by pixel, at least 0."""
    return cv2.subtract(first, second)


@from_paper("mult")
def multiply_images(first: Image, second: Image) -> Image:
    """The product, pixel by pixel."""
    return cv2.multiply(first, second, scale=1 / 255)


@from_paper("if_else_muxplexer")
def choose_image(test: float, first: Image, second: Image) -> Image:
    """The first image if the test is above 0, else the second."""
    return first if test > 0 else second


@from_paper("badd")
def brighten(image: Image, amount: float) -> Image:
    """x + amount."""
    return cv2.LUT(image, _tone_table(np.add, amount))


@from_paper("bsubtract")
def darken(image: Image, amount: float) -> Image:
    """x - amount."""
    return cv2.LUT(image, _tone_table(np.subtract, amount))


@from_paper("bmult")
def amplify(image: Image, factor: float) -> Image:
    """x times the factor."""
    return cv2.LUT(image, _tone_table(np.multiply, factor))


@from_paper("powerof")
def gamma(image: Image, exponent: float) -> Image:
    """x to the power of the exponent; white if that is 0 or less."""
    return cv2.LUT(image, _tone_table(np.power, 0.0 if exponent <= 0 else exponent))


@from_paper("exp")
def exp_image(image: Image) -> Image:
    """(exp(x) - 1) / (e - 1), which darkens the middle greys."""
    return cv2.LUT(image, _tone_table(_exp_curve, np.e - 1))


@from_paper("log_")
def log_image(image: Image) -> Image:
    """log(1 + (e - 1) x), which lightens the middle greys."""
    return cv2.LUT(image, _tone_table(_log_curve, np.e - 1))


def _exp_curve(x: np.ndarray, span: float) -> np.ndarray:
    return np.expm1(x) / span


def _log_curve(x: np.ndarray, span: float) -> np.ndarray:
    return np.log1p(x * span)


@lru_cache(maxsize=4096)
def _tone_table(curve: Callable[..., np.ndarray], amount: float) -> np.ndarray:
    """The new level of each of the 256 levels. NaN is black."""
    with np.errstate(all="ignore"):
        tones = curve(np.arange(256) / 255, amount)
    return np.rint(255 * np.fmin(np.fmax(tones, 0), 1)).astype(np.uint8)
