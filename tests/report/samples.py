"""Policies for the report's tests, and environments that cannot draw themselves."""

import json
import re

import gymnasium
import numpy as np

from deap_xai import Policy

HOSTILE = "</script><b>bold</b><!--"


class Drift(gymnasium.Env):
    """Follow a number that drifts; with `pixels`, it is the brightness of a noisy picture."""

    def __init__(self, pixels=False):
        self.pixels = pixels
        self.observation_space = gymnasium.spaces.Box(-1, 1, (1,), np.float64)
        if pixels:
            self.observation_space = gymnasium.spaces.Box(0, 255, (16, 16), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        reward = float(action == (self.value > 0))
        return self.observe(), reward, False, False, {}

    def observe(self):
        self.value = self.np_random.uniform(-1, 1)
        if self.pixels:
            return self.np_random.integers(160 + 90 * self.value, size=(16, 16), dtype=np.uint8)
        return np.array([self.value])


gymnasium.register("ReportDrift-v0", Drift, max_episode_steps=40)
gymnasium.register("ReportPixels-v0", Drift, max_episode_steps=40, kwargs={"pixels": True})


def policy(task, program, **options):
    return Policy.parse(f'format = 1\ntask = "{task}"\noptions = {options!r}\n{program}')


def rules_2048():
    return policy(
        "2048",
        """
if score_gain(left) > score_gain(down) or not can_move(down):
    action = left
elif empty_cells < 4:
    action = best(score_gain(move) + 2.5 * empty_cells(move), lookahead=1)
elif empty_cells > 0:
    action = down
else:
    action = right
""",
    )


def cartpole_rules(threshold=0.05, **options):
    program = f"if 2 * pole_angle + pole_velocity > {threshold}:\n    action = push_right\n"
    return policy("CartPole-v1", program + "else:\n    action = push_left", **options)


def cartpole_graph():
    program = "lean = add(pole_angle, pole_velocity)\naction = argmax(push_left=0, push_right=lean)"
    return policy("CartPole-v1", program, max_steps=60)


def drift_rules(**options):
    program = "if input_0 > 0.2:\n    action = action_1\nelse:\n    action = action_0"
    return policy("ReportDrift-v0", program, **options)


def pixel_graph(**options):
    program = """
soft = blur(image)
spot = brightest(soft)
gap = distance(spot, (8, 8))
light = mean_grey(image)
lit = multiply(light, 20)
action = argmax(action_0=gap, action_1=lit)
"""
    return policy("ReportPixels-v0", program, **options)


def replayed(path):
    """Each step of a page's replay, as the content of its slots."""
    data = json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])
    return [
        {name: data["texts"][index] for name, index in zip(data["names"], row, strict=True)}
        for row in data["rows"]
    ]
