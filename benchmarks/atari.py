"""Decisions a second in the MAGE paper's search, against the stock Gymnasium stack.

python -m benchmarks.atari [GAME ...] [--seconds 120] [--seeds 3]     one core, CPU time
python -m benchmarks.atari [GAME ...] --workers 2                     N workers against one

Only episodes that are really played count: an offspring that repeats a program adds nothing.
"""

import argparse
import random
import time
from contextlib import suppress
from statistics import median

from deap import base

import deap_xai
from deap_xai.tasks.atari.engine import shared_engine
from tests import plain_mage


class TimeIsUp(Exception):
    pass


def search(game, seed, seconds):
    """Decisions a CPU second in a search that starts with empty caches, and the graphs played."""
    shared_engine.cache_clear()
    decisions, graphs, began = 0, [], time.process_time()

    def counting_map(play, jobs):
        nonlocal decisions
        for job in jobs:
            if time.process_time() - began > seconds:
                raise TimeIsUp
            episodes = play(job)
            decisions += sum(episodes.measures["steps"])
            graphs.append(job[0])
            yield episodes

    toolbox = base.Toolbox()
    toolbox.register("map", counting_map)
    with suppress(TimeIsUp):
        deap_xai.evolve(game, preset="paper", seed=seed, generations=10**6, toolbox=toolbox)
    return decisions / (time.process_time() - began), graphs


def stock_speed(task, policies, steps):
    """Steps a CPU second on the stock stack, `steps` for each policy. Resets are not timed."""
    env, seconds = task.make_env(), 0.0
    observation, _ = env.reset(seed=1)
    for policy in policies:
        for _ in range(steps):
            began = time.process_time()
            observation, _, over, capped, _ = env.step(policy(observation))
            seconds += time.process_time() - began
            if over or capped:
                observation, _ = env.reset()
    return len(policies) * steps / seconds


def plain_policy(task, graph):
    return lambda observation: task.env_action(plain_mage.act(graph, task.inputs(observation)))


def one_core(game, seeds, seconds):
    task = deap_xai.make_task(game, sticky=0.0, max_frames=36_000)
    speeds, stock, plain = [], [], []
    for seed in range(seeds):
        speed, graphs = search(game, seed, seconds)
        speeds.append(speed)
        stock.append(stock_speed(task, [lambda _: 0], 5000))
        # The plain version runs a sample of the same graphs. Its segmentation is a Python loop,
        # which would flatter us, so graphs that segment are left out.
        light = [g for g in graphs if "watershed" not in g.key and "scan_regions" not in g.key]
        sample = random.Random(0).choices(light, k=30)
        plain.append(stock_speed(task, [plain_policy(task, graph) for graph in sample], 20))
    speed, stock, plain = map(median, (speeds, stock, plain))
    print(
        f"{game}: {speed:,.0f} decisions/s (of {', '.join(f'{each:,.0f}' for each in speeds)}); "
        f"stock stack with no policy {stock:,.0f}: {speed / stock:.1f} times; "
        f"plain implementation {plain:,.0f}: {speed / plain:.0f} times",
        flush=True,
    )


def scaling(game, workers, seconds):
    """The wall time of the same generations on one worker and on several."""
    common = {"preset": "paper", "held_out_episodes": 1}
    shared_engine.cache_clear()
    alone = deap_xai.evolve(game, workers=1, minutes=seconds / 60, **common).last
    shared_engine.cache_clear()
    together = deap_xai.evolve(game, workers=workers, generations=alone.number, **common).last
    print(
        f"{game}: {alone.number} generations take {alone.seconds:.0f} s on one worker and "
        f"{together.seconds:.0f} s on {workers}: {alone.seconds / together.seconds:.2f} times",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    games = ["pong", "bowling", "freeway", "breakout", "space_invaders"]
    parser.add_argument("games", nargs="*", default=games)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for name in arguments.games:
        if arguments.workers:
            scaling(name, arguments.workers, arguments.seconds)
        else:
            one_core(name, arguments.seeds, arguments.seconds)
