"""Finds Gymnasium environments, and holds the names and properties that are known for them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import gymnasium

from deap_xai.core.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

NAMES = {
    "CartPole": (
        "cart_position cart_velocity pole_angle pole_velocity",
        "push_left push_right",
    ),
    "MountainCar": ("position velocity", "push_left coast push_right"),
    "Acrobot": (
        "cos_shoulder sin_shoulder cos_elbow sin_elbow shoulder_velocity elbow_velocity",
        "torque_negative no_torque torque_positive",
    ),
    "LunarLander": (
        "x y x_velocity y_velocity angle angular_velocity left_leg_down right_leg_down",
        "coast fire_left fire_main fire_right",
    ),
    "Blackjack": ("player_sum dealer_card usable_ace", "stick hit"),
    "FrozenLake": ("cell", "left down right up"),
    "FrozenLake8x8": ("cell", "left down right up"),
    "CliffWalking": ("cell", "up right down left"),
    "Taxi": ("state", "south north east west pick_up drop_off"),
}
"""The observations and actions of the environments that Gymnasium ships."""

PROPERTIES: dict[str, dict[str, Callable[..., Any]]] = defaultdict(dict)


def observation_property(env_id: str) -> Callable[[Function], Function]:
    """Add a property to a Gymnasium task: a function that returns a number or a Boolean.

    `function(observation)` is a fact about the state. `function(observation, action)` is a fact
    about an action in it, which `best(...)` can maximise.
    """
    if not isinstance(env_id, str):
        raise UserError('name the environment, as in @observation_property("CartPole-v1")')

    def register(function: Function) -> Function:
        if not (found := find_env(env_id)):
            raise UserError(f"register the environment {env_id!r} before its properties")
        PROPERTIES[found][function.__name__] = function
        return function

    return register


def registered_ids() -> list[str]:
    """Every registered environment but Atari's and ours, which are tasks by other names."""
    return [
        env_id
        for env_id, spec in gymnasium.registry.items()
        if not str(spec.entry_point).startswith(("ale_py.", "deap_xai."))
    ]


def find_env(name: str) -> str | None:
    """The id that `name` means, in any letter case; without a version, the newest."""
    ids = registered_ids()
    if name in ids:
        return name
    matches = [each for each in ids if re.fullmatch(rf"{re.escape(name)}(-v\d+)?", each, re.I)]
    return max(matches, key=lambda each: gymnasium.registry[each].version or 0, default=None)
