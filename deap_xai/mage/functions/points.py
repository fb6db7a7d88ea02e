"""Functions that find and compare points. Of equal pixels the leftmost wins, then the top one."""

import math

import cv2

from deap_xai.mage.functions.scalars import clamp
from deap_xai.mage.library import Image, Point, from_paper


@from_paper("argmax_position")
def brightest(image: Image) -> Point:
    """Where the brightest pixel is."""
    column, row = divmod(int(cv2.transpose(image).argmax()), len(image))
    return row + 1, column + 1


@from_paper("argmin_position")
def darkest(image: Image) -> Point:
    """Where the darkest pixel is."""
    return brightest(~image)


@from_paper("argmaxposition_from")
def brightest_beyond(image: Image, down: float, across: float) -> Point:
    """Where the brightest pixel is, from fractions of the height and width to the far corner."""
    row, column = brightest_in_corner(image, down, across)
    if not row:
        return 0, 0
    top, left = window_start(image, down, across)
    return row + top - 1, column + left - 1


@from_paper("argmaxposition_to")
def brightest_in_corner(image: Image, down: float, across: float) -> Point:
    """As brightest_beyond, but counted from the start of that window."""
    top, left = window_start(image, down, across)
    return brightest(image[top - 1 :, left - 1 :]) if top and left else (0, 0)


@from_paper("center_of_mass")
def centre_of_mass(image: Image) -> Point:
    """The mean row and column, weighted by brightness and rounded down; (0, 0) if all black."""
    moments = cv2.moments(image)
    mass = round(moments["m00"])
    if not mass:
        return 0, 0
    return round(moments["m01"]) // mass + 1, round(moments["m10"]) // mass + 1


@from_paper("direction")
def direction(start: Point, end: Point) -> Point:
    """The step from the start to the end."""
    return end[0] - start[0], end[1] - start[1]


@from_paper("dist")
def distance(p: Point, q: Point) -> float:
    """The length of the straight line between p and q."""
    rows, columns = clamp(p[0] - q[0]), clamp(p[1] - q[1])
    return clamp(math.sqrt(rows * rows + columns * columns))


@from_paper("dist_first")
def row_gap(p: Point, q: Point) -> float:
    """The row of p minus the row of q."""
    return float(clamp(p[0] - q[0]))


@from_paper("dist_second")
def column_gap(p: Point, q: Point) -> float:
    """The column of p minus the column of q."""
    return float(clamp(p[1] - q[1]))


@from_paper("true_gt")
def both_greater(p: Point, q: Point) -> float:
    """1 if p is below and to the right of q, else 0."""
    return float(p[0] > q[0] and p[1] > q[1])


@from_paper("true_gteq")
def both_at_least(p: Point, q: Point) -> float:
    """1 if p is neither above nor to the left of q, else 0."""
    return float(p[0] >= q[0] and p[1] >= q[1])


@from_paper("true_less")
def both_less(p: Point, q: Point) -> float:
    """1 if p is above and to the left of q, else 0."""
    return float(p[0] < q[0] and p[1] < q[1])


@from_paper("true_lesseq")
def both_at_most(p: Point, q: Point) -> float:
    """1 if p is neither below nor to the right of q, else 0."""
    return float(p[0] <= q[0] and p[1] <= q[1])


@from_paper("gt_on_one")
def either_greater(p: Point, q: Point) -> float:
    """1 if p is below or to the right of q, else 0."""
    return float(p[0] > q[0] or p[1] > q[1])


@from_paper("less_on_one")
def either_less(p: Point, q: Point) -> float:
    """1 if p is above or to the left of q, else 0."""
    return float(p[0] < q[0] or p[1] < q[1])


def window_start(image: Image, down: float, across: float) -> Point:
    """Where a window starts. One that starts at row or column 0 holds nothing."""
    if down != down or across != across:
        return 0, 0
    return int(image.shape[0] * clamp(down, 0, 1)), int(image.shape[1] * clamp(across, 0, 1))
