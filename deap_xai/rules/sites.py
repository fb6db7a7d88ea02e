"""Addresses the parts of a rule list by kind, so that operators can swap like for like."""

from collections import defaultdict
from functools import lru_cache
from typing import Any, Literal

from deap_xai.rules.model import MOVE, Best, Flag, Rules, Test

Path = tuple[int, ...]
Kind = Literal[
    "list",  # The entries, an entry's clauses, or a clause's tests.
    "entry",
    "clauses",
    "clause",
    "test",
    "comparison",
    "formula",  # A `Best`.
    "number",  # An atom that is compared directly with another.
    "flag",  # The atom of a Boolean test.
    "direction",  # An action, played or asked about.
    "operator",
    "negation",
]


def sites(rules: Rules, *kinds: Kind) -> list[tuple[Kind, Path]]:
    """Where `rules` has a part of one of `kinds`."""
    entries, default = rules
    found: list[tuple[Kind, Path]] = [("list", (0,))] if "list" in kinds else []
    actions = [((0, e, 1), entry.action) for e, entry in enumerate(entries)]
    for kind in kinds:
        if kind == "entry":
            found += [(kind, (0, e)) for e in range(len(entries))]
        if kind in ("list", "clauses"):
            found += [(kind, (0, e, 0)) for e in range(len(entries))]
        if kind in ("list", "clause"):
            found += [
                (kind, (0, e, 0, c))
                for e, entry in enumerate(entries)
                for c in range(len(entry.clauses))
            ]
        if kind in ("formula", "direction"):
            found += [
                (kind, path)
                for path, action in (*actions, ((1,), default))
                if isinstance(action, Best) == (kind == "formula")
            ]
    if not _OUTSIDE_TESTS.issuperset(kinds):
        found += [
            (kind, (0, e, 0, c, t, *inner))
            for e, entry in enumerate(entries)
            for c, clause in enumerate(entry.clauses)
            for t, test in enumerate(clause)
            for kind, inner in _inside(test, kinds)
        ]
    return found


_OUTSIDE_TESTS = frozenset(("list", "entry", "clauses", "clause", "formula"))


@lru_cache(maxsize=16384)
def _inside(test: Test, kinds: tuple[Kind, ...]) -> list[tuple[Kind, Path]]:
    paths: dict[Kind, list[Path]] = defaultdict(list)
    paths["test"] = [()]
    atoms: list[Path]
    if isinstance(test, Flag):
        paths["flag"] = atoms = [(0,)]
        paths["negation"] = [(1,)]
    else:
        paths["comparison"], paths["operator"] = [()], [(1,)]
        atoms = [
            (side, index, 1)
            for side, terms in ((0, test.left), (2, test.right))
            for index, term in enumerate(terms)
            if term.atom
        ]
        if len(test.left) == len(test.right) == 1 and len(atoms) == 2:
            paths["number"] = atoms
    paths["direction"] = [
        (*path, 1, index)
        for path in atoms
        for index, argument in enumerate(part(test, path).arguments)
        if argument != MOVE
    ]
    return [(kind, path) for kind in kinds for path in paths[kind]]


def part(tree: Any, path: Path) -> Any:
    """The part of `tree` at `path`."""
    for index in path:
        tree = tree[index]
    return tree


def with_part(tree: Any, path: Path, new: Any) -> Any:
    """`tree` with the part at `path` replaced."""
    if not path:
        return new
    children = list(tree)
    children[path[0]] = with_part(children[path[0]], path[1:], new)
    return tuple.__new__(type(tree), children)


def without_part(tree: Any, path: Path) -> Any:
    """`tree` with the item at `path` taken out of its list."""
    items, at = part(tree, path[:-1]), path[-1]
    return with_part(tree, path[:-1], items[:at] + items[at + 1 :])
