import random

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_xai import Policy, UserError, make_task
from deap_xai.explain.data_flow import faithfulness, readable
from deap_xai.explain.saliency import Probe, deletion, occlusion, rise, rise_masks
from deap_xai.mage import Graph, Node, node_values
from tests.explain.samples import noise, pong, rules

# Moves only while frame 3 is bright somewhere in rows 31 to 33 and columns 61 to 63.
WATCHER = pong(
    "spot = max_grey(keep_columns(keep_rows(frame3, 31, 33), 61, 63))",
    outputs=(0.5, "spot", 0),
    crop=[0, 84, 0, 84],
)
SPOT = np.s_[30:33, 60:63]
BRIGHT = np.full((4, 84, 84), 200, np.uint8)


def plain_watcher(observation):
    return int(observation[2][SPOT].max() / 255 > 0.5)


@pytest.mark.parametrize("policy", [WATCHER, plain_watcher])
def test_maps_find_the_pixels_that_are_read(policy):
    probe, expected = Probe(policy, BRIGHT, frame=2), np.zeros((84, 84))
    expected[SPOT] = 1
    assert (occlusion(probe) == expected).all()
    risen = rise(probe)
    assert np.hypot(*np.subtract(np.unravel_index(risen.argmax(), risen.shape), (31, 61))) < 6
    assert deletion(probe, expected) == 0
    assert deletion(probe, risen) < 0.05
    assert deletion(probe, np.zeros((84, 84))) > 0.6
    assert deletion(probe, -expected) == 0.99


def test_a_frame_that_is_not_read_has_flat_maps():
    probe = Probe(WATCHER, BRIGHT)
    assert not occlusion(probe).any()
    assert rise(probe, samples=100) == pytest.approx(1, abs=1e-4)


def test_a_graph_and_its_callable_give_the_same_map():
    maps = [rise(Probe(each, noise(0), frame=2), samples=150) for each in (WATCHER, WATCHER.act)]
    assert (maps[0] == maps[1]).all()


def test_occlusion_is_signed_summed_and_leaves_leftover_borders():
    weights = np.arange(30.0).reshape(5, 6) - 10
    probe = Probe(lambda image: (image * weights).sum(), np.ones((5, 6)), score=float)
    found = occlusion(probe, patch=3, stride=2)
    assert found[0, 0] == weights[:3, :3].sum() < 0
    assert found[0, 2] == weights[:3, :3].sum() + weights[:3, 2:5].sum()
    assert not found[:, 5].any()


def test_another_action_of_interest():
    assert (
        occlusion(Probe(WATCHER, BRIGHT, frame=2, action="noop"))[SPOT].tolist() == [[-1] * 3] * 3
    )


def test_masks_are_crops_of_bilinear_enlargements():
    cells = (np.random.default_rng(1).random((3, 5, 5)) < 0.5).astype(np.float32)
    masks = rise_masks((63, 84), 3, 5, 0.5, np.random.default_rng(1))
    for grid, mask in zip(cells, masks, strict=True):
        crops = np.lib.stride_tricks.sliding_window_view(cv2.resize(grid, (100, 75)), (63, 84))
        assert np.abs(crops - mask).max(axis=(2, 3)).min() < 1e-5


def test_rise_follows_its_formula():
    image = np.random.default_rng(0).random((8, 9))
    masks = rise_masks((8, 9), 50, 3, 0.3, np.random.default_rng(7))
    scores = [(mask * image + (1 - mask) * 2).std() for mask in masks]
    expected = np.tensordot(scores, masks, 1) / (masks.sum(axis=0) + 1e-4)
    probe = Probe(np.std, image, score=float)
    found = rise(probe, samples=50, grid=3, keep=0.3, fill=2, seed=7)
    assert found == pytest.approx(expected, abs=1e-5)


def test_the_readable_region_is_known_by_construction():
    regions = readable(WATCHER, BRIGHT)
    assert [region.sum() for region in regions.values()] == [0, 0, 9, 0]
    assert regions["frame3"][SPOT].all()
    methods = faithfulness(WATCHER, [BRIGHT], 2)
    assert methods["occlusion"] == {"deletion": 0, "unreadable_share": 0}
    assert methods["rise"]["unreadable_share"] > 0.9
    assert methods["data_flow"]["deletion"] == 0 < methods["random"]["deletion"]


SMALL = make_task("pong", crop=(0, 40, 0, 44))


@pytest.mark.parametrize("function", SMALL.schema.makers["image"], ids=lambda each: each.name)
def test_unreadable_pixels_never_matter(function):
    """A small window on each image function, with constant and varying parameters."""
    generator = random.Random(0)
    for trial in range(12):
        signature = generator.choice(function.signatures)
        numbers = [-1.0, 0.0, 0.3, 0.5, 2.0, 5.0, 30.0, float("nan"), "level"]
        arguments = [
            generator.choice(["frame1", "frame2"] if kind == "image" else numbers)
            for kind in signature
        ]
        top = generator.choice([1.0, 18.0])
        nodes = [
            Node("level", "mean_grey", ("frame4",), "scalar"),
            Node("made", function.name, tuple(arguments), "image"),
            Node("band", "keep_rows", ("made", top, top + 2), "image"),
            Node("window", "keep_columns", ("band", top, top + 3), "image"),
            Node("seen", "mean_grey", ("window",), "scalar"),
        ]
        assert_sound(Graph.from_nodes(SMALL.schema, nodes, ["seen", 0.0, 0.0]), trial, "window")


@given(
    st.sampled_from([0.0, 0.01, 0.5, 1.0, 60.0]), st.sampled_from([0.0, 0.3, 1.0]), st.booleans()
)
def test_a_corner_window_reads_only_its_corner(down, across, beyond):
    function = "brightest_beyond" if beyond else "brightest_in_corner"
    nodes = [
        Node("place", function, ("frame1", down, across), "point"),
        Node("far", "distance", ("place", (0, 0)), "scalar"),
    ]
    region = assert_sound(Graph.from_nodes(SMALL.schema, nodes, ["far", 0.0, 0.0]), 0, "place")[0]
    assert region.all() == (down < 0.5 and across < 0.3)


def assert_sound(graph, seed, name):
    regions = np.array(list(readable(Policy(SMALL, graph), noise(99)).values()))
    seen = SMALL.inputs(noise(seed))
    for other in (SMALL.inputs(noise(seed + 1)), 0, 255):
        changed = np.where(regions, seen, other)
        assert np.array_equal(node_values(graph, seen)[name], node_values(graph, changed)[name])
    return regions


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Probe(rules(), np.zeros((4, 4))), "see images"),
        (lambda: Probe(WATCHER, BRIGHT, frame=4), "from 0 to 3"),
        (lambda: Probe(WATCHER, BRIGHT, action="nop"), "noop"),
        (lambda: Probe(plain_watcher, [1, 2]), "image or a stack"),
        (lambda: rise(Probe(WATCHER, BRIGHT), keep=1), "chance"),
        (lambda: occlusion(Probe(WATCHER, BRIGHT), patch=85), "from 1 to 84"),
        (lambda: occlusion(Probe(WATCHER, BRIGHT), fill=-1), "0 to 255"),
        (lambda: deletion(Probe(WATCHER, BRIGHT), np.zeros((2, 2))), "shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()
