"""The panels that show the state: a 2048 board, or an environment's picture and observation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.core.task import Task
from deap_xai.report.page import number
from deap_xai.report.panel import Panel, Slots
from deap_xai.report.pictures import address, picture
from deap_xai.report.scenes import observed, rendered, tile_colours

_MOST_NUMBERS = 24


class BoardPanel(Panel):
    macro = "board"

    def load(self, trace: Trace, steps: Sequence[int]) -> None:
        self._boards = trace.states

    def slots(self, step: int, is_moment: bool) -> Slots:
        slots = {}
        for cell, tile in enumerate(self._boards[step].ravel().tolist()):
            slots[f"tile{cell}"] = str(tile or "")
            slots[f"paint{cell}"] = "background:{};color:{}".format(*tile_colours(tile))
        return slots


class WorldPanel(Panel):
    """Each observed number has a gauge that spans the values that the replay shows."""

    macro = "world"

    def __init__(self, task: Task) -> None:
        self._task = task

    def load(self, trace: Trace, steps: Sequence[int]) -> None:
        self._scenes = rendered(self._task, trace, steps)
        self._seen = {step: observed(self._task, trace.states[step]) for step in steps}
        first = self._seen[steps[0]]
        self._images = [name for name, value in first.items() if np.ndim(value)]
        self.numbers = [name for name in first if name not in self._images][:_MOST_NUMBERS]
        self.has_picture = bool(self._scenes or self._images)
        self._ranges = {
            name: _finite_range([seen[name] for seen in self._seen.values()])
            for name in self.numbers
        }

    def slots(self, step: int, is_moment: bool) -> Slots:
        seen, slots = self._seen[step], {}
        if self.has_picture:
            slots["scene"] = address(self._scenes.get(step) or picture(seen[self._images[-1]]))
        for index, (name, (low, high)) in enumerate(self._ranges.items()):
            place = np.nan_to_num((seen[name] - low) / (high - low) if high > low else 0.5)
            slots[f"value{index}"] = number(seen[name])
            slots[f"gauge{index}"] = f"left:{np.clip(place, 0, 1):.0%}"
        return slots


def scene_panel(task: Task) -> Panel:
    return BoardPanel() if task.name == "2048" else WorldPanel(task)


def _finite_range(values: list[Any]) -> tuple[float, float]:
    finite = [value for value in values if np.isfinite(value)] or [0.0]
    return min(finite), max(finite)
