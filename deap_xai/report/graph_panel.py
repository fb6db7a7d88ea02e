"""A graph at work: every node's value, the path to the winning output, and saliency maps."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import networkx
import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.explain.saliency import Probe, image_inputs, occlusion, rise
from deap_xai.mage.draw import to_networkx
from deap_xai.mage.genome import Node
from deap_xai.mage.graph import argument_text, node_text
from deap_xai.mage.library import IMAGE, POINT, SCALAR
from deap_xai.mage.run import argmax, node_values
from deap_xai.report.graph_layout import WIDTH, Place, layout
from deap_xai.report.page import number
from deap_xai.report.panel import Panel, Slots
from deap_xai.report.pictures import address, overlaid, picture, stretched

_RISE_SAMPLES = 1000
_LINE = 13
_LETTERS_A_LINE = 17
_TALLEST_PICTURE = 68


class GraphPanel(Panel):
    """With `frame`, it also holds that frame's saliency maps at each moment."""

    macro = "graph"

    def __init__(self, policy: Any, state: Any, frame: Any) -> None:
        self._policy, self._frame, self.actions = policy, frame, policy.task.actions
        self._task, self._graph = policy.task, policy.program
        self.perturbed = None if frame is None else image_inputs(policy)[frame]
        self._address = lru_cache(maxsize=4096)(_grey_address)
        self._flow = flow = to_networkx(self._graph)
        self._nodes = {node.name: node for node in self._graph.nodes}
        self._feeding = {
            action: {f"action:{action}", *networkx.ancestors(flow, f"action:{action}")}
            for action in self.actions
        }
        values = node_values(self._graph, self._task.inputs(state))
        self.vertices = [self._vertex(name, values) for name in flow]
        placed = layout(flow, {each["id"]: each["height"] for each in self.vertices})
        self.width, self.height, self.vertex_width = placed.width, placed.height, WIDTH
        for vertex in self.vertices:
            vertex["left"], middle = placed.places[vertex["id"]]
            vertex["top"] = middle - vertex["height"] / 2
        order = {name: index for index, name in enumerate(flow)}
        self.edges = [(order[edge[1]], _curve(route)) for edge, route in placed.routes.items()]

    def load(self, trace: Trace, steps: Sequence[int]) -> None:
        self._states = trace.states

    def slots(self, step: int, is_moment: bool) -> Slots:
        values = node_values(self._graph, self._task.inputs(self._states[step]))
        outputs = [values.get(each, each) for each in self._graph.outputs]
        winner = self.actions[argmax(*outputs)]
        values |= {f"action:{a}": value for a, value in zip(self.actions, outputs, strict=True)}
        slots = {"action": winner}
        for index, vertex in enumerate(self.vertices):
            value, shown = values[vertex["id"]], vertex["picture"]
            slots[f"path{index}"] = "chosen" if vertex["id"] in self._feeding[winner] else ""
            slots[f"value{index}"] = _text(value, vertex["type"])
            if shown:
                slots[f"picture{index}"] = self._picture(values[shown])
            if shown and vertex["type"] == POINT:
                down, across = (np.array(value) - 0.5) / values[shown].shape
                slots[f"mark{index}"] = f"top:{down:.1%};left:{across:.1%}"
        if self.perturbed:
            slots["frame"] = self._picture(values[self.perturbed])
            slots |= {"maps": "none", "rise": "", "occlusion": ""}
            if is_moment:
                slots |= _maps(Probe(self._policy, self._states[step], frame=self._frame))
        return slots

    def _picture(self, image: np.ndarray) -> str:
        return self._address(image.tobytes(), image.shape)

    def _vertex(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        role, kind = self._flow.nodes[name]["role"], self._flow.nodes[name]["type"]
        node = self._nodes.get(name)
        shown = name if kind == IMAGE else node and _searched_image(node, values)
        lines = _call_lines(node) if node else []
        picture_height = 0
        if shown:
            rows, columns = values[shown].shape
            picture_height = min(_TALLEST_PICTURE, round((WIDTH - 12) * rows / columns))
        return {
            "id": name,
            "name": name.removeprefix("action:"),
            "role": role,
            "type": SCALAR if role == "action" else kind,
            "lines": lines,
            "tip": f"{node_text(node)}\n{self._meaning(node)}" if node else name,
            "picture": shown,
            "picture_size": (round(picture_height * columns / rows), picture_height)
            if shown
            else None,
            "height": 12 + _LINE * (2 + len(lines)) + picture_height + 4,
        }

    def _meaning(self, node: Node) -> str:
        return self._graph.schema.functions[node.function].meaning


def _maps(probe: Probe) -> Slots:
    """RISE is flat at the mean score where nothing matters, and occlusion at zero."""
    masked, occluded = rise(probe, samples=_RISE_SAMPLES), occlusion(probe)
    backdrop = stretched(probe.image)
    flat = {"rise-flat": np.ptp(masked) < 1e-3, "occlusion-flat": not occluded.any()}
    return {
        "maps": " ".join(filter(flat.get, flat)),
        "rise": address(picture(overlaid(backdrop, masked, float(np.median(masked))))),
        "occlusion": address(picture(overlaid(backdrop, occluded, 0))),
    }


def _grey_address(content: bytes, shape: tuple[int, ...]) -> str:
    return address(picture(stretched(np.frombuffer(content, np.uint8).reshape(shape))))


def _searched_image(node: Node, values: dict[str, Any]) -> Any:
    """The image in which a node finds a point. `brightest_in_corner` counts from elsewhere."""
    if node.type != POINT or node.function == "brightest_in_corner":
        return None
    return next((a for a in node.arguments if np.ndim(values.get(a)) == 2), None)  # type: ignore[arg-type]


def _call_lines(node: Node) -> list[str]:
    """The function and its constants, broken into lines that fit a box."""
    arguments = ["_" if isinstance(a, str) else argument_text(a) for a in node.arguments]
    call = node.function + (f"({', '.join(arguments)})" if set(arguments) - {"_"} else "")
    lines = [""]
    for word in re.split(r"(?<=[a-z]_)|(?=\()", call):
        if lines[-1] and len(lines[-1] + word) > _LETTERS_A_LINE:
            lines.append("")
        lines[-1] += word
    return lines


def _text(value: Any, kind: str) -> str:
    if kind == IMAGE:
        return f"grey {value.min()}–{value.max()}"
    if kind == POINT:
        return f"({number(value[0])}, {number(value[1])})"
    return number(value) if kind == SCALAR else f"{value!r:.60}"


def _curve(route: list[Place]) -> str:
    """An SVG path that leaves and reaches each point level."""
    bends = (f"C{(x + u) / 2} {y} {(x + u) / 2} {v} {u} {v}" for (x, y), (u, v) in pairwise(route))
    return "M{} {}".format(*route[0]) + "".join(bends)
