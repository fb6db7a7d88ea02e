"""The stock Gymnasium stack. Scores are earned on it, and exported policies carry a copy."""

from functools import cache
from typing import Any

import ale_py
import gymnasium as gym

SIDE = 84
"""The height and width of a frame."""


def atari_env(
    game: str, sticky: float, max_frames: int, render_mode: str | None = None
) -> gym.Env[Any, Any]:
    """Gymnasium's usual Atari stack. Its reset ends with one NOOP step, whose reward is dropped."""

    class FirstNoop(gym.Wrapper):
        def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
            self.env.reset(seed=seed, options=options)
            observation, _, _, _, info = self.env.step(0)
            return observation, info

    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    env = gym.make(
        f"ALE/{game.title().replace('_', '')}-v5",
        frameskip=1,
        repeat_action_probability=sticky,
        max_num_frames_per_episode=max_frames,
        full_action_space=game in ("backgammon", "video_checkers"),  # Their own sets lack NOOP.
        render_mode=render_mode,
    )
    return FirstNoop(gym.wrappers.FrameStackObservation(gym.wrappers.AtariPreprocessing(env), 4))


@cache
def action_names(game: str) -> tuple[str, ...]:
    """The environment's actions in order, in lower case."""
    meanings = atari_env(game, 0.0, 0).get_wrapper_attr("get_action_meanings")()
    return tuple(name.lower() for name in meanings)
