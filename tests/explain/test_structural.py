from functools import cache
from itertools import combinations, permutations

import pytest
from apted import APTED, Config
from hypothesis import given

from deap_xai import UserError
from deap_xai.explain.common_subgraph import common_subgraph
from deap_xai.explain.edit_distance import nted, ted
from deap_xai.explain.trees import Tree, tree_of
from tests.explain.samples import ismags_size, pong, rules, trees


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a + b)
    rest = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, rest)


def ancestors(tree, node):
    return set() if node < 0 else {node} | ancestors(tree, tree.parents[node])


def brute_ted(first, second, cost):
    """The cheapest of all the mappings that keep order and ancestry."""
    return min(
        first.size
        + second.size
        + sum(cost(first.labels[a], second.labels[b]) - 2 for a, b in pairs)
        for count in range(min(first.size, second.size) + 1)
        for left in combinations(range(first.size), count)
        for right in combinations(range(second.size), count)
        for pairs in [list(zip(left, right, strict=True))]
        if all(
            (a in ancestors(first, c)) == (b in ancestors(second, d))
            for (a, b), (c, d) in combinations(pairs, 2)
        )
    )


def brute_common(first, second):
    return max(
        count
        for count in range(min(first.size, second.size) + 1)
        for left in combinations(range(first.size), count)
        for right in permutations(range(second.size), count)
        for pairs in [list(zip(left, right, strict=True))]
        if all(first.labels[a] == second.labels[b] for a, b in pairs)
        and all(
            (first.parents[c] == a) == (second.parents[d] == b)
            for (a, b), (c, d) in permutations(pairs, 2)
        )
    )


@given(trees(), trees())
def test_edit_distance_matches_brute_force(first, second):
    assert ted(first, second, "unit") == brute_ted(first, second, str.__ne__)
    graded = brute_ted(first, second, lambda a, b: levenshtein(a, b) / max(len(a), len(b)))
    assert ted(first, second) == pytest.approx(graded, abs=1e-5)
    assert 0 <= nted(first, second) == nted(second, first) < 1


@given(trees(40), trees(40))
def test_edit_distance_matches_apted(first, second):
    class Costs(Config):
        def children(self, node):
            tree, index = node
            return [(tree, child) for child, parent in enumerate(tree.parents) if parent == index]

        def rename(self, one, other):
            a, b = one[0].labels[one[1]], other[0].labels[other[1]]
            return levenshtein(a, b) / max(len(a), len(b))

    expected = APTED((first, 0), (second, 0), Costs()).compute_edit_distance()
    assert ted(first, second) == pytest.approx(expected)


@given(trees(labels="ab"), trees(labels="ab"))
def test_common_subgraph_matches_brute_force(first, second):
    found = common_subgraph(first, second)
    assert (found.size, found.exact) == (brute_common(first, second), True)
    assert found.distance == common_subgraph(second, first).distance


@given(trees(12, "abc"), trees(12, "abc"))
def test_common_subgraph_matches_ismags(first, second):
    assert common_subgraph(first, second).size == ismags_size(first, second)


def test_distances_of_two_small_policies():
    first = tree_of(rules(("can_move(up)", "up")).program)
    second = tree_of(rules(("can_move(left) and can_move(down)", "up")).program)
    assert first.labels == ["policy", "up", "or", "and", "can_move(up)", "else down"]
    assert first.parents == [-1, 0, 1, 2, 3, 0]
    assert ted(first, second, "unit") == 2
    assert nted(first, second) == pytest.approx((1 + 4 / 14) / 13)
    assert common_subgraph(first, second) == (5, 1 - 5 / 7, True)


def test_trees_with_no_label_in_common_share_nothing():
    assert common_subgraph(Tree(["a", "b"], [-1, 0]), Tree(["c"], [-1])) == (0, 1, True)


def test_an_unfinished_search_gives_a_bound_and_says_so():
    chain = Tree(["a"] * 200, list(range(-1, 199)))
    star = Tree(["a"] * 200, [-1] + [0] * 199)
    found = common_subgraph(chain, star)
    assert not found.exact
    assert 1 <= found.size <= 100  # Every other node of the chain is the most that fits.
    assert common_subgraph(chain, chain) == (200, 0, True)


def test_a_shared_node_is_expanded_once():
    lines = ["x0 = mean_grey(frame1)", *(f"x{i + 1} = add(x{i}, x{i})" for i in range(40))]
    tree = tree_of(pong(*lines, outputs=("x40", "x40", 2)).program)
    assert tree.labels.count("add") == tree.labels.count("^add") == 40
    assert tree.size == 1 + 3 + 41 + 41 + 2


def test_a_deep_chain_is_compared_and_a_larger_one_refused():
    def chain(length):
        lines = ["x0 = mean_grey(frame1)", *(f"x{i + 1} = exp(x{i})" for i in range(length))]
        return tree_of(pong(*lines, outputs=(f"x{length}", 1, 2)).program)

    assert ted(chain(140), chain(5)) == 135
    with pytest.raises(UserError, match="at most 1,000"):
        chain(1000)
