"""Smaller rule lists: rewrites that are exact, and cuts that are to be tried on recorded games."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from deap_xai.rules.literalisation import standard
from deap_xai.rules.model import Atom, Best, Comparison, Entry, Flag, RuleList, Sum, Term, Test
from deap_xai.rules.printing import action_text, clause_text, literal_text, sum_text
from deap_xai.rules.sites import Path, part, sites, with_part
from deap_xai.rules.vocabulary import RuleTask

Change = tuple[str, RuleList]
"""What was done, and the result."""
_HOLDS = {">": operator.gt, "==": operator.eq, "!=": operator.ne}


def rewrites(rules: RuleList, task: RuleTask) -> Iterator[Change]:
    """Single changes that alter no action in any state whose properties are finite."""
    # Where an entry with an illegal move is passed over, it shadows only those with its move.
    skips = getattr(task.options, "illegal_move", None) == "skip"
    yield from _tidy_sums(rules, task)
    yield from _whole_bounds(rules, task)
    earlier: list[tuple[set[Test], Any]] = []
    for e, (clauses, action) in enumerate(rules.entries):
        binding = not skips or isinstance(action, Best)
        held = [{standard(t) for t in clause if _truth(t) is not True} for clause in clauses]
        for c, (clause, tests) in enumerate(zip(clauses, held, strict=True)):
            text, path = clause_text(clause), (0, e, 0, c)
            if not tests and binding:
                yield (
                    f"{text} always holds: ended the list there",
                    RuleList(rules.entries[:e], action),
                )
            if any(_truth(test) is False or tests & _opposites(test) for test in tests):
                yield f"removed {text}, which never holds", _without(rules, path)
            if any(other <= tests for other in held[:c]) or any(each < tests for each in held):
                yield f"removed {text}, which another clause covers", _without(rules, path)
            if any(other <= tests and only in (None, action) for other, only in earlier):
                yield f"removed {text}, which an earlier entry shadows", _without(rules, path)
            for t, test in enumerate(clause if len(clause) > 1 else ()):
                if _truth(test) or standard(test) in map(standard, clause[:t]):
                    change = f"removed {literal_text(test)}, which adds nothing to its clause"
                    yield change, _without(rules, (*path, t))
        earlier += [(tests, None if binding else action) for tests in held]
    yield from _merged_entries(rules)


def cuts(rules: RuleList) -> Iterator[Change]:
    """`rules` without one entry, clause, test or term; the larger parts first."""
    for e, (clauses, action) in reversed(list(enumerate(rules.entries))):
        text = " or ".join(map(clause_text, clauses))
        yield f"removed the entry if {text}: {action_text(action)}", _without(rules, (0, e))
        yield f"ended the list at if {text}", RuleList(rules.entries[:e], action)
    for kind, path in sites(rules.rules, "clause", "test"):
        if len(part(rules.rules, path[:-1])) > 1:
            piece: Any = part(rules.rules, path)
            text = clause_text(piece) if kind == "clause" else literal_text(piece)
            yield f"removed the {kind} {text}", _without(rules, path)
    for text, _, smaller in without_each_term(rules):
        yield f"removed the term {text}", smaller


def without_each_term(rules: RuleList) -> Iterator[tuple[str, int, RuleList]]:
    """Each term of a sum of several: its text, its entry, and the policy without it."""
    for path, total in _sums(rules):
        entry = path[1] if path[0] == 0 else len(rules.entries)
        for index, term in enumerate(total if len(total) > 1 else ()):
            yield sum_text((term,)), entry, _without(rules, (*path, index))


def _sums(rules: RuleList) -> Iterator[tuple[Path, Sum]]:
    for kind, path in sites(rules.rules, "comparison", "formula"):
        for side in (0,) if kind == "formula" else (0, 2):
            yield (*path, side), part(rules.rules, (*path, side))


def _tidy_sums(rules: RuleList, task: RuleTask) -> Iterator[Change]:
    vocabulary = task.vocabulary
    for path, total in _sums(rules):
        tidy = tuple(term for term in total if term.weight)
        # Only fixed-point sums may be regrouped without changing how they round.
        if vocabulary.decimals is not None:
            weights: dict[Atom | None, float] = {}
            for weight, atom in tidy:
                weights[atom] = round(weights.get(atom, 0.0) + weight, vocabulary.decimals)
            if all(abs(weight) <= vocabulary.max_weight for weight in weights.values()):
                tidy = tuple(Term(weight, atom) for atom, weight in weights.items() if weight)
        elif not any(term.atom for term in tidy):
            tidy = (Term(_value(tidy), None),) if abs(_value(tidy)) < 1e300 else tidy
        tidy = tidy or (Term(0.0, None),)
        if tidy != total:
            change = f"rewrote {sum_text(total)} as {sum_text(tidy)}"
            yield change, RuleList(*with_part(rules.rules, path, tidy))


def _whole_bounds(rules: RuleList, task: RuleTask) -> Iterator[Change]:
    """`count < 12.9` is `count < 13`."""
    whole = {each.name for each in task.vocabulary.properties if each.categorical}
    for _, path in sites(rules.rules, "comparison"):
        match test := part(rules.rules, path):
            case Comparison([(1, Atom(name))], "<" | ">" as sign, [(bound, None)]) if (
                name in whole and bound % 1
            ):
                rounded = float(math.ceil(bound) if sign == "<" else math.floor(bound))
                new = test._replace(right=(Term(rounded, None),))
                change = f"rewrote {literal_text(test)} as {literal_text(new)}"
                yield change, RuleList(*with_part(rules.rules, path, new))


def _merged_entries(rules: RuleList) -> Iterator[Change]:
    entries = rules.entries
    for e, (clauses, action) in enumerate(entries):
        if action == rules.actions[e + 1]:
            if e + 1 == len(entries):
                change = f"removed the last entry, as {action_text(action)} is the default"
                yield change, RuleList(entries[:e], action)
            else:
                joined = Entry(clauses + entries[e + 1].clauses, action)
                change = f"joined two neighbouring entries for {action_text(action)}"
                yield change, RuleList((*entries[:e], joined, *entries[e + 2 :]), rules.default)


def _truth(test: Test) -> bool | None:
    """The test's value, if that is the same in every state."""
    test = standard(test)
    if isinstance(test, Flag):
        return None
    if test.left == test.right:
        return (test.operator == "==") != test.negated
    if test.atoms or len(test.left + test.right) > 2:
        return None
    return _HOLDS[test.operator](_value(test.left), _value(test.right)) != test.negated


def _value(constants: Sequence[Term]) -> float:
    """Added in order, as a policy does. `sum` rounds differently from Python 3.12 on."""
    total = 0.0
    for term in constants:
        total += term.weight
    return total


def _opposites(test: Test) -> set[Test]:
    """Tests that cannot hold together with a `standard` one."""
    found = {standard(test._replace(negated=not test.negated))}
    if isinstance(test, Comparison) and test.operator == ">" and not test.negated:
        found |= {standard(test._replace(operator=sign)) for sign in ("<", "==")}
    return found


def _without(rules: RuleList, path: Path) -> RuleList:
    """`rules` without a part. An entry goes with its last clause."""
    siblings = part(rules.rules, path[:-1])
    if len(path) == 4 and len(siblings) == 1:
        return _without(rules, path[:2])
    rest = siblings[: path[-1]] + siblings[path[-1] + 1 :]
    return RuleList(*with_part(rules.rules, path[:-1], rest))
