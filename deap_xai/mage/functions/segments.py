"""Segmentation: region k gets grey level k, and more than 255 regions give a white image.

Regions are numbered column by column, so the loops below run on the transposed image.
"""

import heapq
import math
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import cv2
import numpy as np

from deap_xai.mage.functions.masks import darker_than
from deap_xai.mage.functions.pixels import white
from deap_xai.mage.library import Image, from_paper


@from_paper("fastscanning")
def scan_regions(image: Image, tolerance: float = 0.1) -> Image:
    """Number the regions in which each pixel is within the tolerance of the mean so far."""
    tolerance = 0.1 if tolerance != tolerance else max(float(tolerance), 1e-12)
    return _label_image(_scan(cv2.transpose(image), 255 * tolerance))


@from_paper("watershed")
def watershed(image: Image, grey: float, level: float) -> Image:
    """Number the things at least as bright as the grey, split at necks if the level is under 0."""
    things = cv2.transpose(darker_than(image, grey)) == 0
    if level > 1 or things.all():  # One core covers everything.
        return _label_image(things.astype(np.int32) * (level == level))
    if level > 0:  # Every pixel of a thing lies in a core.
        return _label_image(_components(things))
    depth = _depth(things)
    return _label_image(_flood(_components(1 - depth < level), depth))


def _label_image(labels: np.ndarray) -> Image:
    image = cv2.transpose(labels.astype(np.uint8))
    return image if labels.max() <= 255 else white(image)


def _compiled(plain: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Compile at the first call, so that only graphs that segment load numba."""

    @cache
    def kernel() -> Callable[..., np.ndarray]:
        import numba

        return numba.njit(cache=True)(plain)

    @wraps(plain)
    def call(*arguments: Any) -> np.ndarray:
        return kernel()(*arguments)

    return call


@_compiled
def _scan(image: Image, tolerance: float) -> np.ndarray:
    """Each pixel joins the regions before it whose means are near, and so merges them."""
    height, width = image.shape
    labels = np.zeros((height, width), np.int32)
    parent, rank = np.arange(image.size + 1), np.zeros(image.size + 1, np.int32)
    total, area = np.zeros(image.size + 1), np.zeros(image.size + 1)
    count = 0
    for i in range(height):
        for j in range(width):
            grey, own = float(image[i, j]), 0
            above = labels[i, j - 1] if j else 0
            left = labels[i - 1, j] if i else 0
            for region in (above, left):
                while parent[region] != region:
                    region = parent[region]
                if region == own or region == 0:
                    continue
                if abs(total[region] - grey * area[region]) >= tolerance * area[region]:
                    continue
                if own == 0:
                    own = region
                    continue
                if rank[region] > rank[own]:
                    own, region = region, own
                parent[region] = own
                rank[own] += rank[own] == rank[region]
                total[own] += total[region]
                area[own] += area[region]
            if own == 0:
                own = count = count + 1
            labels[i, j] = own
            total[own] += grey
            area[own] += 1
    for i in range(height):
        for j in range(width):
            while parent[labels[i, j]] != labels[i, j]:
                labels[i, j] = parent[labels[i, j]]
    return labels


@_compiled
def _components(mask: np.ndarray) -> np.ndarray:
    """Number the groups of true pixels that touch by a side."""
    height, width = mask.shape
    labels = np.zeros((height, width), np.int32)
    pending = np.empty((mask.size, 2), np.int32)
    count = 0
    for i in range(height):
        for j in range(width):
            if not mask[i, j] or labels[i, j]:
                continue
            labels[i, j] = count = count + 1
            pending[0, 0], pending[0, 1], waiting = i, j, 1
            while waiting:
                waiting -= 1
                a, b = pending[waiting, 0], pending[waiting, 1]
                for y, x in ((a - 1, b + 0), (a + 1, b + 0), (a + 0, b - 1), (a + 0, b + 1)):
                    if 0 <= y < height and 0 <= x < width and mask[y, x] and not labels[y, x]:
                        labels[y, x] = count
                        pending[waiting, 0], pending[waiting, 1] = y, x
                        waiting += 1
    return labels


@_compiled
def _depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest false one: first down columns, then along rows."""
    height, width = mask.shape
    along = np.where(mask, height + width, 0)
    for i in range(1, height):
        for j in range(width):
            along[i, j] = min(along[i, j], along[i - 1, j] + 1)
    for i in range(height - 2, -1, -1):
        for j in range(width):
            along[i, j] = min(along[i, j], along[i + 1, j] + 1)
    depth = np.empty((height, width))
    for i in range(height):
        for j in range(width):
            best, step = along[i, j] ** 2, 1
            while step * step < best:
                nearer = min(along[i, max(j - step, 0)], along[i, min(j + step, width - 1)])
                best = min(best, nearer * nearer + step * step)
                step += 1
            depth[i, j] = math.sqrt(best)
    return depth


@_compiled
def _flood(labels: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Grow the labelled cores over the pixels that have depth: deepest first, then oldest."""
    height, width = labels.shape
    shore = [(0.0, 0, 0, 0)][:0]
    for i in range(height):
        for j in range(width):
            if labels[i, j]:
                dry = False
                for y in range(max(i - 1, 0), min(i + 2, height)):
                    for x in range(max(j - 1, 0), min(j + 2, width)):
                        dry |= labels[y, x] == 0
                if dry:
                    shore.append((-depth[i, j], len(shore), i, j))
    age = len(shore)
    heapq.heapify(shore)
    while shore:
        _, _, i, j = heapq.heappop(shore)
        for y in range(max(i - 1, 0), min(i + 2, height)):
            for x in range(max(j - 1, 0), min(j + 2, width)):
                if depth[y, x] and not labels[y, x]:
                    labels[y, x] = labels[i, j]
                    heapq.heappush(shore, (-depth[y, x], age, y, x))
                    age += 1
    return labels
