"""The speed of the distances, of RISE and of the hooks. CPU time, except where it says wall.

python -m benchmarks.explain [hooks_2048] [hooks_atari] [subgraph] [rise] [pairwise]
"""

import random
import signal
import sys
import time
from statistics import median

import numpy as np

import deap_xai
from benchmarks.timing import timed
from deap_xai import rules
from deap_xai.explain.common_subgraph import common_subgraph
from deap_xai.explain.edit_distance import nted
from deap_xai.explain.populations import pairwise as distance_matrix
from deap_xai.explain.saliency import Probe
from deap_xai.explain.saliency import rise as rise_map
from deap_xai.explain.trees import tree_of

PAIRS = 8
ISMAGS_SECONDS = 10
PLAIN_MASKS = 200


def random_trees(nodes, count):
    """Unrelated policies in the 2048 paper's language, whose trees have exactly `nodes` nodes."""
    random.seed(nodes)
    properties = ["score_gain", "score_gains", "can_move"]
    language = rules.Language(deap_xai.make_task("2048"), properties=properties, max_size=100)
    trees = []
    while len(trees) < count:
        individual = language.random_rules()
        while (tree := tree_of(individual)).size < nodes:
            rules.resize(individual, language)
        trees += [tree] * (tree.size == nodes)
    return trees


def ismags_or_none(first, second):
    from tests.explain.samples import ismags_size

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, ISMAGS_SECONDS)
    try:
        return ismags_size(first, second)
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def subgraph():
    warm_up = random_trees(20, 2)
    common_subgraph(*warm_up), ismags_or_none(*warm_up)
    for nodes in (40, 80):
        trees = random_trees(nodes, 2 * PAIRS)
        pairs = list(zip(trees[::2], trees[1::2], strict=True))
        found, seconds = zip(*(timed(common_subgraph, *pair) for pair in pairs), strict=True)
        assert all(each.exact for each in found)
        print(f"subgraph, {nodes} nodes: median {median(seconds):.3f} s, worst {max(seconds):.3f}")
        if nodes == 40:
            sizes, theirs = zip(*(timed(ismags_or_none, *pair) for pair in pairs), strict=True)
            assert all(size in (None, each.size) for size, each in zip(sizes, found, strict=True))
            print(
                f"  ISMAGS: median {median(theirs):.2f} s, {sizes.count(None)} of {PAIRS} stopped "
                f"at {ISMAGS_SECONDS} s; in total at least {sum(theirs) / sum(seconds):.0f} times"
            )


def plain_rise(graph, frames, samples):
    from skimage.transform import resize

    from tests import plain_mage

    generator, action = np.random.default_rng(0), plain_mage.act(graph, frames)
    height, width = frames[-1].shape
    large = int(height * 1.2), int(width * 1.2)
    weighted, kept = np.zeros((height, width)), np.zeros((height, width))
    for _ in range(samples):
        mask = resize((generator.random((5, 5)) < 0.5).astype(float), large, order=1, mode="edge")
        top, left = generator.integers([large[0] - height + 1, large[1] - width + 1])
        mask = mask[top : top + height, left : left + width]
        masked = np.rint(mask * frames[-1]).astype(np.uint8)
        weighted += mask * (plain_mage.act(graph, [*frames[:-1], masked]) == action)
        kept += mask
    return weighted / (kept + 1e-4)


def rise():
    pong = deap_xai.load_policy("zoo:pong-delatorre2025").with_options(max_frames=1000)
    state = pong.task.trace(pong.program, 1).states[100]
    plain_rise(pong.program, pong.task.inputs(state), 1)
    ours = timed(lambda: rise_map(Probe(pong, state)))[1]
    plain = timed(plain_rise, pong.program, pong.task.inputs(state), PLAIN_MASKS)[1]
    plain *= 2000 / PLAIN_MASKS
    print(f"RISE, 2,000 masks: {ours:.2f} s; plain loop {plain:.1f} s: {plain / ours:.0f} times")


def pairwise():
    trees = random_trees(40, 100)
    seconds = timed(distance_matrix, nted, trees)[1]
    print(f"4,950 NTEDs of 40-node trees, one core, loading the kernel included: {seconds:.1f} s")
    with deap_xai.Pool(2) as pool:
        seconds = timed(distance_matrix, nted, trees, pool.map, clock=time.perf_counter)[1]
    print(f"4,950 NTEDs of 40-node trees, two workers, start-up included: {seconds:.1f} s (wall)")


def hook_cost(task, metrics, repeats, **settings):
    settings |= {"workers": 1, "held_out_episodes": 1, "validation_episodes": 0}
    deap_xai.evolve(task, **settings | {"generations": 0, "initial": 2})  # Start-up is not search.
    spent = [0.0, 0.0]
    for seed in range(repeats):
        for index, logged in enumerate(([], metrics)):
            spent[index] += timed(deap_xai.evolve, task, seed=seed, metrics=logged, **settings)[1]
    plain, hooked = spent
    print(f"hooks on {task}: {plain:.1f} s without, {hooked:.1f} s with: {hooked / plain - 1:+.0%}")


def hooks_2048():
    metrics = ["move_entropy", "first_action_agreement", "weighted_first_action_agreement"]
    hook_cost("2048", metrics, 3, preset="paper")


def hooks_atari():
    """Without caches, which would carry over. The default ranking needs no counters of its own."""
    settings = {"options": {"max_frames": 600}, "episodes": 2, "race": [], "cache_mb": 0}
    hook_cost("pong", ["move_entropy"], 2, generations=1, initial=8, offspring=8, **settings)


if __name__ == "__main__":
    # The hooks come first: the baselines' libraries would slow every garbage collection.
    parts = {part.__name__: part for part in (hooks_2048, hooks_atari, subgraph, rise, pairwise)}
    for name in sys.argv[1:] or parts:
        parts[name]()
