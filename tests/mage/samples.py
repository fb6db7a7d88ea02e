import numpy as np

from deap_xai.core.seeds import seeded
from deap_xai.mage import Image, Schema, random_graph

FRAMES = ("frame1", "frame2", "frame3", "frame4")
SCHEMA = Schema(dict.fromkeys(FRAMES, Image), ["noop", "up", "down"])
SMALL = SCHEMA.replace(columns=25, constants=[0.5, 3, -1])
NUMBERS = Schema({"x": float, "v": float}, ["left", "right"], columns=12)


def graph_for(seed, schema=SCHEMA):
    with seeded(seed):
        return random_graph(schema)


def frames_for(seed, count=4):
    blocks = np.random.default_rng(seed).choice(np.uint8([0, 87, 87, 148, 236]), (count, 5, 6))
    return list(blocks.repeat(3, axis=1).repeat(3, axis=2))
