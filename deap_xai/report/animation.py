"""An episode as an animated GIF."""

import io
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from deap_xai.core.episodes import Trace
from deap_xai.core.task import Task
from deap_xai.report.pictures import picture
from deap_xai.report.scenes import observed, rendered, tile_colours

_SIDE = 320
_LINE = 20
_INK = "#1b2330"


def gif(task: Task, trace: Trace, steps: Sequence[int], fps: float) -> bytes:
    """The state before each of `steps`, over a caption with the action taken there."""
    scenes = {} if task.name == "2048" else rendered(task, trace, steps)
    totals, frames = list(accumulate(trace.rewards)), []
    for step in steps:
        scene = scenes.pop(step, None) or _drawn(task, trace.states[step])
        zoom = -(-_SIDE // scene.width) if scene.width < 0.9 * _SIDE else 1
        scene = scene.resize((scene.width * zoom, scene.height * zoom), Image.Resampling.NEAREST)
        frame = Image.new("RGB", (scene.width, scene.height + _LINE + 4), "white")
        frame.paste(scene)
        caption = f"step {step}   return {totals[step]:,.6g}   {task.actions[trace.actions[step]]}"
        ImageDraw.Draw(frame).text((6, scene.height + 4), caption, _INK, font_size=13)
        frames.append(frame.quantize(128, Image.Quantize.FASTOCTREE))
    content = io.BytesIO()
    # GIF counts in hundredths of a second. The last frame stays up, to show how it ended.
    durations = [10 * round(100 / fps)] * (len(frames) - 1) + [1500]
    frames[0].save(
        content,
        "gif",
        append_images=frames[1:],
        save_all=True,
        duration=durations,
        loop=0,
        optimize=False,
    )
    return content.getvalue()


def _drawn(task: Task, state: Any) -> Image.Image:
    """A state that no environment draws: a board, an observed image, or a list of numbers."""
    if task.name == "2048":
        return _board(state)
    seen = observed(task, state)
    if images := [value for value in seen.values() if np.ndim(value)]:
        return picture(images[-1])
    lines = [f"{name} = {value:.4g}" for name, value in seen.items()][: _SIDE // _LINE]
    scene = Image.new("RGB", (_SIDE, _LINE * len(lines) + 12), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(scene).text((6, 6 + _LINE * row), line, _INK, font_size=15)
    return scene


def _board(board: Any) -> Image.Image:
    scene, cell = Image.new("RGB", (_SIDE, _SIDE), "white"), _SIDE // 4
    draw = ImageDraw.Draw(scene)
    for (row, column), tile in np.ndenumerate(board):
        x, y = column * cell, row * cell
        background, ink = tile_colours(int(tile))
        draw.rounded_rectangle((x + 3, y + 3, x + cell - 3, y + cell - 3), 6, background)
        draw.text((x + cell / 2, y + cell / 2), str(tile or ""), ink, anchor="mm", font_size=23)
    return scene
