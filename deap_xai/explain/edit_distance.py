"""Tree edit distance, by APTED (Pawlik and Augsten, 2016)."""

from dataclasses import dataclass, field
from typing import Literal

from apted import APTED, Config
from rapidfuzz.distance.Levenshtein import normalized_distance

from deap_xai.core.errors import UserError, unknown
from deap_xai.explain.trees import Tree

Relabel = Literal["levenshtein", "unit"]
_UNIT = 10**6  # APTED is three times as fast on whole numbers.


def ted(first: Tree, second: Tree, relabel: Relabel = "levenshtein") -> float:
    """The cost of the cheapest edits that turn one tree into the other.

    Inserting or deleting a node costs 1. Relabelling costs the labels' Levenshtein distance over
    the longer one's length, or with `relabel="unit"` 1.
    """
    if relabel not in _COSTS:
        raise UserError(unknown("relabelling cost", relabel, _COSTS))
    if first == second:
        return 0.0
    return APTED(_linked(first), _linked(second), _COSTS[relabel]).compute_edit_distance() / _UNIT


def nted(first: Tree, second: Tree, relabel: Relabel = "levenshtein") -> float:
    """`ted` over the trees' summed sizes, from 0 to 1."""
    return ted(first, second, relabel) / (first.size + second.size)


@dataclass(eq=False, slots=True)
class _Node:
    name: str
    children: list["_Node"] = field(default_factory=list)


def _linked(tree: Tree) -> _Node:
    nodes = list(map(_Node, tree.labels))
    for node, parent in zip(nodes[1:], tree.parents[1:], strict=True):
        nodes[parent].children.append(node)
    return nodes[0]


class _UnitCosts(Config):
    def delete(self, node: _Node) -> int:
        return _UNIT

    insert = delete

    def rename(self, first: _Node, second: _Node) -> int:
        return _UNIT * (first.name != second.name)

    def cost_key(self, node: _Node) -> str:
        return node.name


class _LevenshteinCosts(_UnitCosts):
    def rename(self, first: _Node, second: _Node) -> int:
        return round(_UNIT * normalized_distance(first.name, second.name))


_COSTS = {"levenshtein": _LevenshteinCosts(), "unit": _UnitCosts()}
