"""Policies as labelled, ordered trees."""

from typing import NamedTuple

from deap_xai.core.errors import UserError
from deap_xai.core.individual import Individual
from deap_xai.mage.genome import Argument
from deap_xai.mage.graph import Graph, argument_text
from deap_xai.rules.model import Action, Best, RuleList
from deap_xai.rules.printing import sum_text, test_text

MAX_NODES = 1000
MAX_DEPTH = 150
"""The edit distance's time grows with both trees' sizes and depths."""


class Tree(NamedTuple):
    """Nodes in reading order (each before its children). The root's parent is -1."""

    labels: list[str]
    parents: list[int]

    @property
    def size(self) -> int:
        return len(self.labels)

    def add(self, label: str, parent: int) -> int:
        """Append a node, and give its index."""
        self.labels.append(label)
        self.parents.append(parent)
        return self.size - 1


def tree_of(program: Individual) -> Tree:
    """The tree of a rule list or a graph, as it is written."""
    tree = Tree([], [])
    if isinstance(program, Graph):
        _add_graph(tree, program)
    else:
        assert isinstance(program, RuleList)
        _add_rules(tree, program)
    depths = [1]
    for parent in tree.parents[1:]:
        depths.append(depths[parent] + 1)
    if tree.size > MAX_NODES or max(depths) > MAX_DEPTH:
        raise UserError(
            f"this policy's tree has {tree.size:,} nodes on {max(depths):,} levels, and tree "
            f"distances take at most {MAX_NODES:,} on {MAX_DEPTH}; simplify it first"
        )
    return tree


def _add_rules(tree: Tree, rules: RuleList) -> None:
    root = tree.add("policy", -1)
    for clauses, action in rules.entries:
        entry = tree.add(_action_label(action), root)
        condition = tree.add("or", entry)
        for clause in clauses:
            conjunction = tree.add("and", condition)
            for test in clause:
                tree.add(test_text(test), conjunction)
        _add_terms(tree, action, entry)
    _add_terms(tree, rules.default, tree.add(f"else {_action_label(rules.default)}", root))


def _action_label(action: Action) -> str:
    return action if isinstance(action, str) else f"best, lookahead {action.lookahead}"


def _add_terms(tree: Tree, action: Action, parent: int) -> None:
    if isinstance(action, Best):
        for term in sorted(action.formula, key=lambda term: (term.atom or (), term.weight)):
            tree.add(sum_text((term,)), parent)


def _add_graph(tree: Tree, graph: Graph) -> None:
    """A shared node is expanded where it is first read, and is a leaf `^function` afterwards."""
    nodes = {node.name: node for node in graph.nodes}
    expanded = set()
    root = tree.add(graph.ending, -1)
    for action, output in zip(graph.output_names, graph.outputs, strict=True):
        pending: list[tuple[Argument, int]] = [(output, tree.add(action, root))]
        while pending:
            argument, parent = pending.pop()
            if not isinstance(argument, str) or argument not in nodes:
                tree.add(argument_text(argument), parent)
            elif argument in expanded:
                tree.add(f"^{nodes[argument].function}", parent)
            else:
                expanded.add(argument)
                index = tree.add(nodes[argument].function, parent)
                pending += [(each, index) for each in reversed(nodes[argument].arguments)]
