"""The pixels that a graph can read at all, and how far saliency maps agree with that."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_xai.explain.saliency import Probe, deletion, image_inputs, occlusion, rise
from deap_xai.explain.simplify_graphs import SIZE_ONLY, constants
from deap_xai.mage.genome import Node
from deap_xai.mage.library import IMAGE
from deap_xai.mage.run import node_values
from deap_xai.tasks.policy import Policy

Region = NDArray[np.bool_]
_MODULES = "deap_xai.mage.functions."
_BY_PIXEL = ("brighter_than", "darker_than", "at_grey", "near_grey")
_TWO_PASSES = ("opening", "closing", "tophat", "bottomhat")
_REACH = {"sobel": 1, "sobel_x": 1, "sobel_y": 1, "blur": 6}


def readable(policy: Policy, observation: Any) -> dict[str, Region]:
    """For each frame, the pixels that may affect the action, in any state. No other pixel can.

    `observation` may be any state: only the frames' size is taken from it.
    """
    task: Any = policy.task
    graph: Any = policy.program
    if not (frames := image_inputs(policy)):
        return {}
    inputs = task.inputs(observation)
    values, known = node_values(graph, inputs), constants(graph, inputs)
    images = [*frames, *(node.name for node in graph.nodes if node.type == IMAGE)]
    regions = {name: np.zeros(values[name].shape, bool) for name in images}
    needed = set(graph.outputs)
    for node in reversed(graph.nodes):
        wanted = regions.get(node.name)
        if node.name in known or not (node.name in needed if wanted is None else wanted.any()):
            continue
        needed.update(node.arguments)
        settled = [known.get(each) if isinstance(each, str) else each for each in node.arguments]
        plain = graph.schema.functions[node.function].plain
        for place, source in enumerate(node.arguments):
            if source in regions:
                regions[source] |= _reads(
                    node, plain, place, settled, wanted, regions[source].shape
                )
    return {name: regions[name] for name in frames}


def faithfulness(policy: Policy, states: Sequence[Any], frame: int) -> dict[str, Any]:
    """For each method, over `states`: its `deletion` score, and its share on unreadable pixels."""
    region = list(readable(policy, states[0]).values())[frame]
    methods: dict[str, Any] = {
        "rise": rise,
        "occlusion": occlusion,
        "data_flow": lambda probe: region.astype(float),
        "random": lambda probe: np.zeros(region.shape),
    }
    probes = [Probe(policy, state, frame=frame) for state in states]
    found = {}
    for name, method in methods.items():
        maps = list(map(method, probes))
        # A map's level says nothing (RISE's is the mean score), so only what rises above it counts.
        peaks = sum(np.maximum(each - np.median(each), 0) for each in maps)
        found[name] = {
            "deletion": fmean(map(deletion, probes, maps)),
            "unreadable_share": _share(np.asarray(peaks), ~region)
            if method in (rise, occlusion)
            else None,
        }
    return found


def _share(weights: NDArray[Any], where: Region) -> float | None:
    return float(weights[where].sum() / weights.sum()) if weights.sum() > 1e-2 else None


def _reads(
    node: Node, plain: Any, place: int, settled: list[Any], wanted: Region | None, shape: Any
) -> Any:
    """The pixels of one image argument on which the `wanted` ones of the result depend.

    `settled` has each argument's value where that is constant, else None.
    """
    function, module = node.function, plain.__module__.removeprefix(_MODULES)
    if function in SIZE_ONLY:
        return False
    if function in ("brightest_beyond", "brightest_in_corner"):
        return _window(shape, *settled[1:])
    if module == "objects" and function == "spot" and None not in settled[2:6]:
        rows, columns = np.indices(shape) + 1
        top, bottom, left, right = np.add(settled[2:6], [-0.5, 0.5] * 2)
        return (top <= rows) & (rows <= bottom) & (left <= columns) & (columns <= right)
    if wanted is None or not plain.__module__.startswith(_MODULES):
        return True
    if module == "pixels" or function in _BY_PIXEL or (function, place) == ("threshold", 0):
        return wanted
    if function.startswith(("keep_", "hide_")):
        if None in settled[1:]:
            return wanted
        return wanted & (plain(np.ones(shape, np.uint8), *settled[1:]) == 1)
    return _around(wanted, function, settled[1:]) if module == "filters" else True


def _window(shape: Any, down: float | None, across: float | None) -> Region:
    from deap_xai.mage.functions.points import window_start  # Loads OpenCV.

    top, left = window_start(np.empty(shape), down or 0.0, across or 0.0)
    region = np.zeros(shape, bool)
    region[max(top - 1, 0) :, max(left - 1, 0) :] = True
    return region


def _around(wanted: Region, function: str, parameters: list[Any]) -> Region:
    from scipy.ndimage import maximum_filter  # Slow to import.

    from deap_xai.mage.functions.filters import dilate

    if function in _REACH:  # Their border may wrap around.
        wraps = bool(parameters) and (parameters[0] is None or parameters[0] < 0)
        return maximum_filter(wanted, 2 * _REACH[function] + 1, mode="wrap" if wraps else "nearest")
    sizes = [13.0 if size is None else size for size in parameters]
    grown = wanted.astype(np.uint8)
    for _ in range(1 + (function in _TWO_PASSES)):
        grown = dilate(grown, *sizes)
    return grown > 0
