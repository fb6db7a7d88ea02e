"""Every function against its plain definition, on ordinary and hostile arguments."""

import math
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import segmentation

from deap_xai.mage.functions.segments import watershed
from deap_xai.mage.library import registered
from scripts import function_table
from tests import plain_mage

FUNCTIONS = {name: each for name, each in registered().items() if each.paper_name}
NUMBERS = [
    -1000.0,
    -2.5,
    -1.0,
    0.0,
    0.1,
    0.3,
    0.5,
    0.8,
    1.0,
    2.0,
    3.0,
    4.5,
    7.0,
    10.0,
    60.0,
    1000.0,
]
NUMBERS += [87 / 255, math.nan, math.inf, -math.inf]


def random_image(rng, shape):
    """Noise, a flat grey, or boxes on a background; as a view, like a cropped frame."""
    image = np.full((shape[0] + 2, shape[1] + 2), rng.choice([0, 87, 255]), np.uint8)
    style = rng.randrange(6)
    if style == 0:
        image[:] = np.random.default_rng(rng.randrange(99)).integers(0, 256, image.shape)
    for _ in range(8 if style > 1 else 0):
        row, column = rng.randrange(shape[0]), rng.randrange(shape[1])
        box = image[row : row + rng.randint(1, 9), column : column + rng.randint(1, 9)]
        box[:] = rng.choice([0, 87, 88, 100, 148, 236, 255])
    return image[1:-1, 1:-1]


def random_arguments(rng, signature, shape, number):
    draws = {
        "image": lambda: random_image(rng, shape),
        "scalar": number,
        "point": lambda: (rng.randint(-2, 2) * rng.choice([1, 900]), rng.randint(-2, 2)),
    }
    return [draws[kind]() for kind in signature]


def test_the_library_is_that_of_the_papers_tables():
    counts = [
        sum(f.result == kind for f in FUNCTIONS.values()) for kind in ("image", "scalar", "point")
    ]
    assert counts == [42, 43, 6]
    assert FUNCTIONS.keys() == plain_mage.FUNCTIONS.keys()
    assert all(function.meaning for function in FUNCTIONS.values())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_matches_its_definition(name):
    function, rng = FUNCTIONS[name], random.Random(name)
    for _ in range(120):
        shape = rng.choice([(17, 23), (17, 23), (27, 30), (1, 1), (2, 9)])
        signature = rng.choice(function.signatures)
        arguments = random_arguments(rng, signature, shape, lambda: rng.choice(NUMBERS))
        before = [np.copy(each) for each in arguments]
        value = function.plain(*arguments)
        with warnings.catch_warnings(action="ignore"):
            expected = plain_mage.call(name, function.result, arguments)
        np.testing.assert_equal(arguments, before)
        shown = [each if np.ndim(each) < 2 else each.shape for each in arguments]
        if function.result == "image":
            assert (value.dtype, value.shape) == (np.uint8, shape)
            errors = abs(value.astype(int) - expected)
            # Single precision may round a blur's near-halves the other way.
            assert errors.max() <= (name == "blur") and errors.sum() <= 2, shown
        elif function.result == "scalar":
            assert type(value) is float
            assert value == pytest.approx(expected, rel=1e-12, abs=1e-12, nan_ok=True), shown
        else:
            assert value == expected and {type(each) for each in value} == {int}, shown


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(), min_size=1, max_size=3), st.integers(0, 99))
def test_functions_are_total(numbers, seed):
    rng = random.Random(seed)
    for function in FUNCTIONS.values():
        for signature in function.signatures:
            value = function.plain(
                *random_arguments(rng, signature, (5, 6), lambda: rng.choice(numbers))
            )
            assert function.result != "scalar" or not abs(value) > 1000


def test_watershed_splits_touching_discs_as_scikit_image_does():
    rows, columns = np.indices((30, 44))
    discs = (np.hypot(rows - 14, columns - 13) < 10) | (np.hypot(rows - 15, columns - 30) < 9.5)
    depth = ndimage.distance_transform_edt(discs)
    markers = ndimage.label(depth > 7)[0]
    expected = segmentation.watershed(-depth, markers, connectivity=2, mask=discs)
    ours = watershed(discs.astype(np.uint8) * 200, 0.5, -6.0)
    assert set(ours.flat) == {0, 1, 2}
    assert (ours != expected).sum() <= 8  # Ties along the neck.


def test_the_documented_table_is_current():
    assert function_table.PAGE.read_text("utf-8") == function_table.page()
