"""Small environments of the kinds that users bring."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces


class Corridor(gymnasium.Env):
    """Walk to a goal. It never ends by itself, and its observations nest."""

    def __init__(self, fault=None):
        self.fault = fault
        self.observation_space = spaces.Dict(
            {
                "Goal Cell": spaces.Discrete(9),
                "me": spaces.Tuple((spaces.Box(0, 8, (1,)), spaces.MultiDiscrete([2, 9]))),
            }
        )
        if fault != "no actions":
            self.action_space = spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.me, self.goal = self.np_random.integers(9, size=2)
        if self.fault == "unseeded":
            self.me, self.goal = random.randrange(9), random.randrange(9)
        return self.seen() if self.fault == "old reset" else (self.seen(), {})

    def step(self, action):
        if self.fault == "old step":
            return self.seen(), 0.0, False, {}
        if self.fault == "singular":
            np.linalg.inv(np.zeros((2, 2)))
        if self.fault == "raises":
            raise KeyError("wall")
        self.me = min(8, max(0, self.me + action))
        reward = float("nan") if self.fault == "nan" else float(self.me == self.goal)
        return self.seen(), reward, False, False, {}

    def seen(self):
        me = np.array([self.me + 20 * (self.fault == "outside")], np.float32)
        return {"Goal Cell": self.goal, "me": (me, np.array([self.me % 2, self.me]))}


class Spot(gymnasium.Env):
    """Press the first of two buttons when the bright pixel is in the upper half of the picture."""

    observation_space = spaces.Box(0, 255, (12, 12, 3), np.uint8)
    action_space = spaces.MultiBinary(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.seen(), {}

    def step(self, action):
        reward = float(action[0] == (self.row < 6))
        return self.seen(), reward, False, False, {}

    def seen(self):
        self.row, column = self.np_random.integers(12, size=2)
        image = np.zeros((12, 12, 3), np.uint8)
        image[self.row, column] = 255
        return image
