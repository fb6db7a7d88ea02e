"""Policies from text, random trees, and networkx's answer for two of them."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st
from networkx.algorithms.isomorphism import ISMAGS, categorical_node_match

from deap_xai import Policy
from deap_xai.explain.trees import Tree


def policy(body, task="2048", **options):
    return Policy.parse(f'format = 1\ntask = "{task}"\noptions = {options}\n{body}')


def rules(*entries, default="down", task="2048", **options):
    """A policy from (condition, action) pairs."""
    lines = [f"{'elif' if i else 'if'} {test}: action = {a}" for i, (test, a) in enumerate(entries)]
    last = f"{'else: ' if entries else ''}action = {default}"
    return policy("\n".join([*lines, last]), task, **options)


def pong(*lines, outputs, **options):
    choice = "noop={}, rightfire={}, leftfire={}".format(*outputs)
    return policy("\n".join([*lines, f"action = argmax({choice})"]), "pong", **options)


def noise(seed):
    return np.random.default_rng(seed).integers(0, 256, (4, 84, 84), dtype=np.uint8)


@st.composite
def trees(draw, max_size=6, labels=("a", "b", "ab", "abc")):
    tree, path = Tree([], []), [-1]
    for index in range(draw(st.integers(1, max_size))):
        path = path[: draw(st.integers(2, len(path)))] if index else path
        path.append(tree.add(draw(st.sampled_from(labels)), path[-1]))
    return tree


def ismags_size(first, second):
    def graph(tree):
        made = nx.DiGraph((parent, node) for node, parent in enumerate(tree.parents) if node)
        made.add_nodes_from((node, {"label": label}) for node, label in enumerate(tree.labels))
        return made

    search = ISMAGS(graph(first), graph(second), categorical_node_match("label", None))
    return len(next(search.largest_common_subgraph(), ()))
