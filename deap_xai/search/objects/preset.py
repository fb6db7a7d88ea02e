"""The settings of a search on objects, with what discovery finds, and its toolbox's parts."""

import operator
from collections.abc import Mapping
from typing import Any

from deap_xai.core.errors import UserError
from deap_xai.mage import Graph, Schema
from deap_xai.search.objects.naming import PATTERNS
from deap_xai.search.objects.operators import Terms
from deap_xai.tasks.atari.background import background_lines
from deap_xai.tasks.atari.discovery import discover
from deap_xai.tasks.atari.games import BOARD_GAMES
from deap_xai.tasks.atari.protocol import action_names
from deap_xai.tasks.atari.task import Atari
from deap_xai.tasks.policy import Policy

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
    """Layers of settings. What `given` or a starting policy states overrules what is discovered."""
    if task.name in BOARD_GAMES:
        raise UserError(f"{task.name} is a board game, which has no search on objects")
    found = discover(task.name)
    start: Any = Policy.parse(given["start"]) if isinstance(given.get("start"), str) else None
    if start and start.task.options.crop != task.options.crop:
        raise UserError("the starting policy's boxes and background need its own crop; keep that")
    is_cropped = start or "crop" in given.get("options", {})
    top, bottom, left, _ = crop = task.options.crop if is_cropped else found.crop
    options = {
        "crop": crop,
        "actions": action_names(task.name),
        "background": background_lines(found.background[top:bottom], top),
    }
    shifts = top, top, left, left, 0, 0
    player = [value - shift for value, shift in zip(found.player, shifts, strict=True)]
    return [_OBJECTS, {"options": options, "player": (start and _player(start.program)) or player}]


def terms(task: Any, schema: Schema, player: list[float], max_size: int) -> Terms:
    if not (isinstance(task, Atari) and task.options.background):
        raise UserError("objects needs an Atari game with its option background")
    if len(player) != 6 or not all(map(operator.le, player[::2], player[1::2])):
        raise UserError(
            "player is [top, bottom, left, right, darkest, lightest], in rising pairs, "
            f"not {player!r:.80}"
        )
    for name, function in schema.functions.items():
        if not function.shipped and name in PATTERNS:
            raise UserError(f"the search on objects has its own {name}; give yours another name")
    return Terms(task, schema, player, max_size)


def _player(graph: Graph) -> list[Any]:
    """The box and greys of the graph's line `me = spot(...)`, if it has one."""
    spots = (node for node in graph.nodes if (node.name, node.function) == ("me", "spot"))
    return next((list(node.arguments[2:]) for node in spots), [])
