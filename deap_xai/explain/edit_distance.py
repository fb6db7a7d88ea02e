"""Tree edit distance, with the unit and Levenshtein costs of Paul et al. (2026)."""

from typing import Literal

import numpy as np
from rapidfuzz.distance.Levenshtein import normalized_distance
from rapidfuzz.process import cdist

from deap_xai.core.errors import UserError, unknown
from deap_xai.explain.trees import Tree

Relabel = Literal["levenshtein", "unit"]
_UNIT = 10**12  # Whole numbers add up alike in any order, so the distance is exactly symmetric.


def ted(first: Tree, second: Tree, relabel: Relabel = "levenshtein") -> float:
    """The cost of the cheapest edits that turn one tree into the other.

    Inserting or deleting a node costs 1. Relabelling costs the labels' Levenshtein distance over
    the longer one's length, or with `relabel="unit"` 1.
    """
    from deap_xai.explain.edit_kernel import cheapest_edits  # Loads numba.

    if relabel not in ("levenshtein", "unit"):
        raise UserError(unknown("relabelling cost", relabel, ("levenshtein", "unit")))
    costs = cdist(first.labels, second.labels, scorer=normalized_distance, dtype=np.float64)
    costs = np.rint(_UNIT * (np.ceil(costs) if relabel == "unit" else costs)).astype(np.int64)
    return cheapest_edits(np.array(first.parents), np.array(second.parents), costs, _UNIT) / _UNIT


def nted(first: Tree, second: Tree, relabel: Relabel = "levenshtein") -> float:
    """`ted` over the trees' summed sizes, from 0 to 1."""
    return ted(first, second, relabel) / (first.size + second.size)
