"""Rotation and pruning (Paul et al., 2026, section 4.1), and the pipeline that joins them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deap_xai.core.episodes import Episodes
from deap_xai.core.individual import Individual
from deap_xai.core.task import Task
from deap_xai.explain.semantic import totals
from deap_xai.rules.literalisation import literalised
from deap_xai.rules.model import Action, Atom, Best, Entry, Flag, RuleList, Sum, Term, Test
from deap_xai.tasks.policy import Policy

Renaming = Mapping[str, str]


class NormalForm(NamedTuple):
    program: Individual
    renaming: Renaming
    """What each action of the original is called in `program`."""


def normal_form(task: Task, program: Individual, seeds: Sequence[int]) -> NormalForm:
    """A rule list rotated, pruned and literalised on the games of `seeds`; a graph as it is."""
    turns = [dict(zip(task.actions, task.actions, strict=True)), *task.symmetries]
    if not isinstance(program, RuleList):
        return NormalForm(program, turns[0])
    # A rotated policy meets other tiles on the same seed. So that all rotations get one normal
    # form, the games are played by the one whose text sorts first.
    first = min(turns, key=lambda turn: str(renamed(program, turn)))
    player = renamed(program, first)
    episodes = task.play(player, seeds, counters=True)
    counts = totals(episodes, "actions")
    favourite = task.actions[counts.index(max(counts))]
    second = next((turn for turn in turns if turn[favourite] == task.pivot), turns[0])
    normal = literalised(renamed(pruned(player, episodes), second))
    return NormalForm(normal, {action: second[first[action]] for action in task.actions})


def pruned(rules: RuleList, episodes: Episodes) -> RuleList:
    """`rules` without the entries that decided no move of its `episodes`."""
    counted = zip(rules.entries, totals(episodes, "entries"), strict=False)
    return RuleList([entry for entry, count in counted if count], rules.default)


def turned(policy: Policy, renaming: Renaming) -> Policy:
    """A policy with its rule list `renamed`; one with a graph as it is."""
    if isinstance(policy.program, RuleList):
        return Policy(policy.task, renamed(policy.program, renaming))
    return policy


def renamed(rules: RuleList, renaming: Renaming) -> RuleList:
    """`rules` with the actions in `renaming` renamed, whether played or asked about."""

    def atom(old: Atom) -> Atom:
        return Atom(old.name, tuple(renaming.get(name, name) for name in old.arguments))

    def total(old: Sum) -> Sum:
        return tuple(Term(term.weight, term.atom and atom(term.atom)) for term in old)

    def test(old: Test) -> Test:
        if isinstance(old, Flag):
            return old._replace(atom=atom(old.atom))
        return old._replace(left=total(old.left), right=total(old.right))

    def action(old: Action) -> Action:
        if isinstance(old, Best):
            return old._replace(formula=total(old.formula))
        return renaming.get(old, old)

    entries = [
        Entry(tuple(tuple(map(test, clause)) for clause in entry.clauses), action(entry.action))
        for entry in rules.entries
    ]
    return RuleList(entries, action(rules.default))
