"""Arrays as pictures that a page can hold."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
_LONGEST_SIDE = 480
_FOR, _AGAINST = (255, 140, 0), (40, 150, 255)
_FAINT = 0.1
"""Weaker maps are not stretched to full colour, so that noise does not look like a finding."""


def picture(pixels: NDArray[Any]) -> Image.Image:
    image = Image.fromarray(np.ascontiguousarray(pixels, np.uint8))
    return image.reduce(-(-max(image.size) // _LONGEST_SIDE))


def address(image: Image.Image) -> str:
    """A lossless `data:` address."""
    content = io.BytesIO()
    image.save(content, "webp", lossless=True, method=0, quality=20)
    return "data:image/webp;base64," + base64.b64encode(content.getvalue()).decode()


def stretched(grey: Pixels) -> Pixels:
    """The darkest pixel black and the brightest white, unless they are equal."""
    low, high = int(grey.min()), int(grey.max())
    return grey if low == high else ((grey - low) * (255 / (high - low))).astype(np.uint8)


def overlaid(frame: Pixels, saliency: NDArray[Any], level: float) -> Pixels:
    """The frame, orange where the map is above `level` and blue where it is below."""
    height = (saliency - level)[..., None]
    strength = 0.85 * np.abs(height) / max(np.abs(height).max(), _FAINT)
    colour = np.where(height > 0, _FOR, _AGAINST)
    return ((1 - strength) * 0.75 * frame[..., None] + strength * colour).astype(np.uint8)
