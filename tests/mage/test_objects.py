"""The functions about things, against NumPy, SciPy and a ball moved in small steps."""

import math
import random

import numpy as np
import pytest
from scipy import ndimage

from deap_xai.mage.functions import objects

NOWHERE = math.nan, math.nan


def scene(seed):
    """A striped background, the same with boxes on it, and how much each pixel stands out."""
    rng = random.Random(seed)
    background = np.repeat(np.uint8([[rng.choice([0, 87, 142])] for _ in range(20)]), 30, axis=1)
    frame = background.copy()
    for _ in range(rng.randrange(7)):
        row, column = rng.randrange(20), rng.randrange(30)
        box = frame[row : row + rng.randint(1, 4), column : column + rng.randint(1, 4)]
        box[:] = rng.choice([0, 90, 99, 100, 236])
    frame.flags.writeable = background.flags.writeable = False
    difference = abs(frame.astype(int) - background)
    return rng, frame, background, difference * (difference > 12)


@pytest.mark.parametrize("seed", range(30))
def test_a_spot_is_the_centre_of_what_stands_out_in_its_box(seed):
    rng, frame, background, weights = scene(seed)
    top, left, darkest = rng.randint(1, 8), rng.randint(1, 8), rng.choice([0, 95])
    weights[: top - 1] = weights[17:] = weights[:, : left - 1] = weights[frame < darkest] = 0
    expected = np.add(ndimage.center_of_mass(weights), 1) if weights.any() else NOWHERE
    found = objects.spot(frame, background, *map(float, (top, 17, left, 99, darkest, 255)))
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("seed", range(30))
def test_the_nearest_thing_is_the_nearest_other_patch(seed):
    rng, frame, background, weights = scene(seed)
    labels, count = ndimage.label(weights, np.ones((3, 3)))
    centres = [np.add(ndimage.center_of_mass(weights, labels, n + 1), 1) for n in range(count)]
    place = tuple(map(float, centres[0])) if centres and seed % 2 else (rng.random() * 20, 9.1)
    others = [centre for centre in centres if math.dist(centre, place) > 2.5]
    expected = min(others, key=lambda centre: math.dist(centre, place), default=NOWHERE)
    assert objects.nearest(frame, background, place) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("seed", range(30))
def test_a_count_is_of_the_pixels_in_a_box_around_the_place(seed):
    rng, frame, background, weights = scene(seed)
    place = rng.uniform(1, 20), rng.uniform(1, 30)
    rows, columns = np.indices(frame.shape) + 1 - np.round(place)[:, None, None]
    inside = (rows >= -6) & (rows <= 2) & (columns >= -3) & (columns <= 11)
    found = objects.count(frame, background, place, -6.0, 2.0, -3.0, 11.0)
    assert found == np.count_nonzero(weights[inside])


@pytest.mark.parametrize("seed", range(20))
def test_a_thing_passes_where_a_bouncing_ball_would(seed):
    rng, screen = random.Random(seed), np.zeros((20, 60), np.uint8)
    now, down, across = (rng.uniform(2, 19), 5.0), rng.uniform(-5, 5), rng.uniform(1, 3)
    before, me = (now[0] - down, now[1] - across), (7.0, 55.0)
    row, drift = now[0], down / across / 100
    for _ in range(5000):
        row += drift
        drift = abs(drift) if row < 2 else -abs(drift) if row > 19 else drift
    assert objects.passes_below(screen, now, before, me) == pytest.approx(row - 7, abs=0.6)
    assert objects.passes_below(screen, before, now, me) == 0
    turned = (place[::-1] for place in (now, before, me))
    assert objects.passes_right(screen.T, *turned) == objects.passes_below(screen, now, before, me)


def test_every_number_read_from_a_missing_thing_is_zero():
    _, frame, background, _ = scene(1)
    here = 3.0, 4.0
    numbers = [objects.row(NOWHERE), objects.column(NOWHERE)]
    for read in (objects.rows_below, objects.columns_right, objects.speed_down):
        numbers += [read(NOWHERE, here), read(here, NOWHERE)]
    numbers += [objects.passes_below(frame, here, (2.0, 3.0), NOWHERE)]
    numbers += [objects.count(frame, background, NOWHERE, -9.0, 9.0, -9.0, 9.0)]
    assert numbers == [0] * 10


@pytest.mark.parametrize("side", [math.inf, -math.inf, math.nan, 1e300, -1e300])
def test_any_box_is_safe(side):
    _, frame, background, weights = scene(0)
    counted = objects.count(frame, background, (1.0, 1.0), -side, side, -side, side)
    assert counted == (np.count_nonzero(weights) if side > 0 else 0)


def test_a_jump_is_no_speed():
    assert objects.speed_right((3.0, 9.0), (5.0, 4.0)) == 5
    assert objects.speed_right((3.0, 49.0), (5.0, 4.0)) == 0
