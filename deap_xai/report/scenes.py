"""What the world looked like at some steps of an episode."""

import os
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from PIL import Image

from deap_xai.core.episodes import Trace
from deap_xai.core.task import Task
from deap_xai.core.watchdog import Watch
from deap_xai.report.pictures import picture

_NO_DEVICES = dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy")
_NO_DEVICES["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
_TILES = "e4e7ec f4efe6 efe2c6 f6c38a f3a565 ee8757 e2653c b9d8ee 8fc0e6 5ba1d8 2f7fc4 1c5c9e"


def rendered(task: Task, trace: Trace, steps: Collection[int]) -> dict[int, Image.Image]:
    """The environment's own picture before each of `steps`; nothing if it cannot draw one."""
    wanted, found = set(steps), {}
    played: list[Any] = []
    try:
        with _headless(), Watch(task.name, played), task.make_env("rgb_array") as env:
            env.reset(seed=trace.seed)
            for step, action in enumerate(trace.actions[: max(wanted) + 1]):
                if step in wanted:
                    pixels: Any = env.render()
                    found[step] = picture(pixels).convert("RGB")
                played.append(env.step(task.env_action(action))[1])
    except Exception:  # Each environment fails in its own way; its observations are shown instead.
        return {}
    return found


def observed(task: Any, state: Any) -> dict[str, Any]:
    """The numbers and images in an observation, by name."""
    inputs = zip(task.schema.inputs, task.inputs(state), strict=True)
    return {name: value for name, value in inputs if name not in task.fixed_inputs}


def tile_colours(tile: int) -> tuple[str, str]:
    """The background and the ink of a 2048 tile."""
    level, shades = max(0, tile.bit_length() - 1), _TILES.split()
    dark = level in (5, 6) or level > 8
    return f"#{shades[level] if level < len(shades) else '22304a'}", "#fff" if dark else "#2a3140"


@contextmanager
def _headless() -> Iterator[None]:
    """Keep pygame quiet and off the screen, but only for now: the user may want a window later."""
    added = _NO_DEVICES.keys() - os.environ.keys()
    os.environ.update({name: _NO_DEVICES[name] for name in added})
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for name in added:
            del os.environ[name]
