"""Finds a task by name, importing only what that task needs."""

import logging
from functools import cache
from typing import Any

from deap_xai.core.errors import OWN_CODE, UserError, unknown
from deap_xai.core.task import Task


def make_task(name: str, /, **options: Any) -> Task:
    """The task called `name`: "2048", an Atari game or a Gymnasium id, in any letter case."""
    name = str(name).strip()
    if name == "2048":
        from deap_xai.tasks.game2048.task import Game2048

        return Game2048(**options)
    if ":" in name:
        raise UserError(
            f"the task {name!r} would import a module; load your code with --import, "
            "and name the task by its id alone"
        )
    from deap_xai.tasks.atari.games import find_game, games
    from deap_xai.tasks.gym.spec import find_env, registered_ids

    game, env_id = find_game(name), find_env(name)
    if game and (name == game or name != env_id):
        if env_id:
            _tell_apart(name, game, env_id)
        from deap_xai.tasks.atari.task import Atari

        return Atari(game, **options)
    if env_id:
        from deap_xai.tasks.gym.task import GymTask

        return GymTask(env_id, **options)
    message = unknown("task", name, ["2048", *games(), *registered_ids()])
    raise UserError(f"{message} (`deap-xai tasks` lists them; {OWN_CODE})")


@cache
def _tell_apart(name: str, game: str, env_id: str) -> None:
    """A name that fits two tasks is refused, unless it is the one that policy files hold."""
    choices = f"{game} is the Atari game, and {env_id} the Gymnasium environment"
    if name != game:
        raise UserError(f"the task {name!r} is ambiguous: {choices}")
    logging.getLogger("deap_xai").warning("Playing Atari: %s", choices)
