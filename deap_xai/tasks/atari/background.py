"""A game's empty screen, as lines of text that a policy file can hold."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from deap_xai.mage.library import Image
from deap_xai.tasks.atari.protocol import SIDE

_LINE = r"\s*rows? (\d{1,2})(?:-(\d{1,2}))?:((?:\s+\d{1,3}(?:x\d{1,2})?)+)\s*"


def background_lines(image: Image, top: int = 0) -> tuple[str, ...]:
    """Lines such as `rows 3-7: 87x80 236x4`: grey levels from left to right, with their repeats.

    Rows count from 1, and the image's first is `top` + 1.
    """
    lines = []
    for greys, rows in groupby(image.tolist()):
        first, top = top + 1, top + len(list(rows))
        runs = ((grey, len(list(run))) for grey, run in groupby(greys))
        text = " ".join(f"{grey}x{length}" if length > 1 else str(grey) for grey, length in runs)
        lines.append(f"rows {first}-{top}: {text}" if top > first else f"row {top}: {text}")
    return tuple(lines)


def background_image(lines: Sequence[str]) -> Image:
    """The whole frame that lines such as `rows 3-7: 87x80 236x4` describe. Other rows are black."""
    image = np.zeros((SIDE, SIDE), np.uint8)
    for line in lines:
        if not (match := re.fullmatch(_LINE, line)):
            raise ValueError(f"write a line as 'rows 3-7: 87x80 236x4', not {line!r:.60}")
        first, last = int(match[1]), int(match[2] or match[1])
        runs = [run.partition("x") for run in match[3].split()]
        greys = [int(grey) for grey, _, length in runs for _ in range(int(length or 1))]
        if not (1 <= first <= last <= SIDE and len(greys) == SIDE and max(greys) < 256):
            raise ValueError(f"rows go from 1 to {SIDE}, each of {SIDE} greys to 255: {line!r:.60}")
        image[first - 1 : last] = greys
    return image
