"""The settings of a search on objects, with what discovery finds, and its toolbox's parts."""

from collections.abc import Mapping
from typing import Any

from deap_xai.core.errors import UserError
from deap_xai.mage import Schema
from deap_xai.search.objects.naming import PATTERNS
from deap_xai.search.objects.operators import Terms
from deap_xai.tasks.atari.background import background_lines
from deap_xai.tasks.atari.discovery import discover
from deap_xai.tasks.atari.protocol import action_names
from deap_xai.tasks.atari.task import Atari

_OBJECTS: dict[str, Any] = {
    "objects": True,
    "minutes": 10,
    "initial": 200,
    "offspring": 24,
    "elites": 8,
    "parents": 8,
    "tournament": 3,
    "ranking": ["mean(return)", "-size"],
    "mutators": {"add": 3, "drop": 1, "gate": 1, "weight": 2, "bound": 3},
    "episodes": 2,
    "race": [1],
    "validation_episodes": 12,
}


def preset(task: Atari, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Layers of settings. What `given` or a starting policy states is not discovered again."""
    if "player" in given and task.options.background:
        return [_OBJECTS]
    found = discover(task.name)
    is_cropped = "crop" in given.get("options", {}) or task.options.background
    top, bottom, left, _ = crop = task.options.crop if is_cropped else found.crop
    options = {
        "crop": crop,
        "actions": action_names(task.name),
        "background": background_lines(found.background[top:bottom], top),
    }
    shifts = top, top, left, left, 0, 0
    player = [value - shift for value, shift in zip(found.player, shifts, strict=True)]
    return [_OBJECTS, {"options": options, "player": player}]


def terms(task: Any, schema: Schema, player: list[float], max_size: int) -> Terms:
    if not (isinstance(task, Atari) and task.options.background and len(player) == 6):
        raise UserError("objects needs an Atari game, its background, and six numbers as player")
    for name, function in schema.functions.items():
        if not function.shipped and name in PATTERNS:
            raise UserError(f"the search on objects has its own {name}; give yours another name")
    return Terms(task, schema, player, max_size)
