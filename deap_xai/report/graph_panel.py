"""A graph at work: every node's value, the path to the winning output, and saliency maps."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import Any

import networkx
import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.explain.saliency import Probe, image_inputs, occlusion, rise
from deap_xai.mage.draw import to_networkx
from deap_xai.mage.functions.objects import box_around
from deap_xai.mage.genome import Node
from deap_xai.mage.graph import argument_text, node_text
from deap_xai.mage.joystick import AXES, pushes
from deap_xai.mage.library import IMAGE, PLACE, POINT, SCALAR
from deap_xai.mage.run import chooser, node_values
from deap_xai.mage.sums import is_plain_sum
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
        self.joystick, self._choose = self._graph.joystick, chooser(self._graph)
        self._feeding = {action: self._behind(action) for action in self.actions}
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
        winner = self.actions[self._choose(*outputs)]
        named = zip(self._graph.output_names, outputs, strict=True)
        values |= {f"action:{name}": value for name, value in named}
        slots = {"action": winner}
        for index, vertex in enumerate(self.vertices):
            value, shown = values[vertex["id"]], vertex["picture"]
            slots[f"path{index}"] = "chosen" if vertex["id"] in self._feeding[winner] else ""
            slots[f"value{index}"] = _text(value, vertex["type"])
            if shown:
                slots[f"picture{index}"] = self._picture(values[shown])
            if shown and vertex["type"] != IMAGE:
                slots[f"mark{index}"] = _mark(
                    self._nodes[vertex["id"]], values, values[shown].shape
                )
        if self.perturbed:
            slots["frame"] = self._picture(values[self.perturbed])
            slots |= {"maps": "none", "rise": "", "occlusion": ""}
            if is_moment:
                slots |= _maps(Probe(self._policy, self._states[step], frame=self._frame))
        return slots

    def _behind(self, action: str) -> set[str]:
        """The vertices that feed an action: those of its output, or of the axes that it pushes."""
        names = list(compress(AXES, pushes((action,))[0])) if self.joystick else [action]
        ends = {f"action:{name}" for name in names} & self._flow.nodes.keys()
        return ends.union(*(networkx.ancestors(self._flow, end) for end in ends))

    def _picture(self, image: np.ndarray) -> str:
        return self._address(image.tobytes(), image.shape)

    def _vertex(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        role, kind = self._flow.nodes[name]["role"], self._flow.nodes[name]["type"]
        node = self._nodes.get(name)
        shown = name if kind == IMAGE else node and self._searched_image(node, values)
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

    def _searched_image(self, node: Node, values: dict[str, Any]) -> Any:
        """The image in which a node finds a point, or counts things in a box."""
        counts = node.function == "count" and self._graph.schema.functions["count"].shipped
        finds = node.type in (POINT, PLACE) and node.function != "brightest_in_corner"
        images = (each for each in node.arguments if np.ndim(values.get(each)) == 2)  # type: ignore[arg-type]
        return next(images, None) if counts or finds else None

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


def _mark(node: Node, values: dict[str, Any], shape: tuple[int, int]) -> str:
    """The style of a ring around a node's point, or of the outline of its box."""
    if node.type != SCALAR:
        down, across = (np.array(values[node.name]) - 0.5) / shape
        return "display:none" if math.isnan(down) else f"top:{down:.1%};left:{across:.1%}"
    box = box_around(*(values.get(each, each) for each in node.arguments[2:]))  # type: ignore[arg-type]
    top, bottom, left, right = np.clip(np.add(box, [-1, 0] * 2) / np.repeat(shape, 2), 0, 1)
    if not (top < bottom and left < right):
        return "display:none"
    size = f"height:{bottom - top:.1%};width:{right - left:.1%}"
    return f"top:{top:.1%};left:{left:.1%};{size};margin:0;border-width:1px;border-radius:0"


def _call_lines(node: Node) -> list[str]:
    """The function and its constants, broken into lines that fit a box."""
    if is_plain_sum(node.function, node.arguments):
        terms = zip(node.arguments[::2], [*node.arguments[1::2], ""], strict=True)
        return [_shortened(f"{weight:+g} {number}") for weight, number in terms if weight]
    arguments = ["_" if isinstance(a, str) else argument_text(a) for a in node.arguments]
    call = node.function + (f"({', '.join(arguments)})" if set(arguments) - {"_"} else "")
    lines = [""]
    for word in re.split(r"(?<=[a-z]_)|(?=\()|(?<=, )", call):
        if lines[-1] and len(lines[-1] + word) > _LETTERS_A_LINE:
            lines.append("")
        lines[-1] += word
    return lines


def _shortened(line: str) -> str:
    return line if len(line) <= _LETTERS_A_LINE else f"{line[: _LETTERS_A_LINE - 7]}…{line[-6:]}"


def _text(value: Any, kind: str) -> str:
    if kind == IMAGE:
        return f"grey {value.min()}–{value.max()}"
    if kind == PLACE and math.isnan(value[0]):
        return "not there"
    if kind in (POINT, PLACE):
        return f"({number(value[0])}, {number(value[1])})"
    return number(value) if kind == SCALAR else f"{value!r:.60}"


def _curve(route: list[Place]) -> str:
    """An SVG path that leaves and reaches each point level."""
    bends = (f"C{(x + u) / 2} {y} {(x + u) / 2} {v} {u} {v}" for (x, y), (u, v) in pairwise(route))
    return "M{} {}".format(*route[0]) + "".join(bends)
