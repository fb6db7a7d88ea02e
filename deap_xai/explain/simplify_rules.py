"""Smaller rule lists: rewrites that are exact, and cuts that are to be tried on recorded games."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from deap_xai.rules.literalisation import standard
from deap_xai.rules.model import (
    OPERATORS,
    Action,
    Atom,
    Best,
    Clause,
    Comparison,
    Entry,
    Flag,
    RuleList,
    Sum,
    Term,
    Test,
    constant,
)
from deap_xai.rules.printing import action_text, clause_text, sum_text, test_text
from deap_xai.rules.sites import Path, part, sites, with_part, without_part
from deap_xai.rules.vocabulary import RuleTask, Vocabulary

Change = tuple[str, RuleList]
"""What was done, and the result."""
_REMEMBERED = 16384
"""Each change is followed by a new look at the whole list, most of which is as it was."""


def rewrites(rules: RuleList, task: RuleTask) -> Iterator[Change]:
    """Single changes that alter no action in any state whose properties are finite."""
    yield from _tidy_sums(rules, task.vocabulary)
    yield from _whole_bounds(rules, task.vocabulary)
    yield from _idle_clauses(rules, task.vocabulary)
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
            text = clause_text(piece) if kind == "clause" else test_text(piece)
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


def _tidy_sums(rules: RuleList, vocabulary: Vocabulary) -> Iterator[Change]:
    for path, total in _sums(rules):
        tidy = _tidied(total, vocabulary.decimals, vocabulary.max_weight)
        if tidy != total:
            change = f"rewrote {sum_text(total)} as {sum_text(tidy)}"
            yield change, RuleList(*with_part(rules.rules, path, tidy))


@lru_cache(maxsize=_REMEMBERED)
def _tidied(total: Sum, decimals: int | None, max_weight: float) -> Sum:
    tidy = tuple(term for term in total if term.weight)
    # Only fixed-point sums may be regrouped without changing how they round.
    if decimals is not None:
        weights: dict[Atom | None, float] = {}
        for weight, atom in tidy:
            weights[atom] = round(weights.get(atom, 0.0) + weight, decimals)
        if all(abs(weight) <= max_weight for weight in weights.values()):
            tidy = tuple(Term(weight, atom) for atom, weight in weights.items() if weight)
    elif not any(term.atom for term in tidy) and abs(_value(tidy)) < 1e300:
        tidy = constant(_value(tidy))
    return tidy or constant(0.0)


def _whole_bounds(rules: RuleList, vocabulary: Vocabulary) -> Iterator[Change]:
    """`count < 12.9` is `count < 13`."""
    whole = {each.name for each in vocabulary.properties if each.categorical}
    for _, path in sites(rules.rules, "comparison") if whole else ():
        match test := part(rules.rules, path):
            case Comparison([(1, Atom(name))], "<" | ">" as sign, [(bound, None)]) if (
                name in whole and bound % 1
            ):
                rounded = float(math.ceil(bound) if sign == "<" else math.floor(bound))
                new = test._replace(right=constant(rounded))
                change = f"rewrote {test_text(test)} as {test_text(new)}"
                yield change, RuleList(*with_part(rules.rules, path, new))


def _idle_clauses(rules: RuleList, vocabulary: Vocabulary) -> Iterator[Change]:
    # Earlier clauses, filed under one of their tests, with the only action that each shadows.
    earlier: dict[Test | None, list[tuple[frozenset[Test], Action | None]]] = defaultdict(list)
    for e, (clauses, action) in enumerate(rules.entries):
        binding = not vocabulary.skips_illegal or isinstance(action, Best)
        meanings = list(map(_meaning, clauses))
        held = [each.tests for each in meanings]
        for c, (tests, never_holds, needless) in enumerate(meanings):
            clause, path = clauses[c], (0, e, 0, c)
            if not tests and binding:
                change = f"{clause_text(clause)} always holds: ended the list there"
                yield change, RuleList(rules.entries[:e], action)
            covered = any(other <= tests for other in held[:c]) or any(x < tests for x in held)
            shadowed = any(
                other <= tests and only in (None, action)
                for test in (None, *tests)
                for other, only in earlier.get(test, ())
            )
            for applies, reason in (
                (never_holds, "never holds"),
                (covered, "another clause covers"),
                (shadowed, "an earlier entry shadows"),
            ):
                if applies:
                    yield f"removed {clause_text(clause)}, which {reason}", _without(rules, path)
            for t in needless:
                change = f"removed {test_text(clause[t])}, which adds nothing to its clause"
                yield change, _without(rules, (*path, t))
        for tests in held:
            earlier[next(iter(tests), None)].append((tests, None if binding else action))


class _Meaning(NamedTuple):
    tests: frozenset[Test]
    """A clause's tests in standard form, without those that always hold."""
    never_holds: bool
    needless: list[int]
    """The places of the tests that add nothing."""


@lru_cache(maxsize=_REMEMBERED)
def _meaning(clause: Clause) -> _Meaning:
    standards = list(map(standard, clause))
    tests = frozenset(test for test in standards if _truth(test) is not True)
    never_holds = any(_truth(test) is False or tests & _opposites(test) for test in tests)
    needless = [t for t, test in enumerate(standards) if _truth(test) or test in standards[:t]]
    return _Meaning(tests, never_holds, needless if len(clause) > 1 else [])


def _merged_entries(rules: RuleList) -> Iterator[Change]:
    entries, actions = rules.entries, rules.actions
    for e, (clauses, action) in enumerate(entries):
        if action == actions[e + 1]:
            if e + 1 == len(entries):
                change = f"removed the last entry, as {action_text(action)} is the default"
                yield change, RuleList(entries[:e], action)
            else:
                joined = Entry(clauses + entries[e + 1].clauses, action)
                change = f"joined two neighbouring entries for {action_text(action)}"
                yield change, RuleList((*entries[:e], joined, *entries[e + 2 :]), rules.default)


def _truth(test: Test) -> bool | None:
    """A `standard` test's value, if that is the same in every state."""
    if isinstance(test, Flag):
        return None
    if test.left == test.right:
        return (test.operator == "==") != test.negated
    if test.atoms or len(test.left + test.right) > 2:
        return None
    return OPERATORS[test.operator](_value(test.left), _value(test.right)) != test.negated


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
    is_last_clause = len(path) == 4 and len(part(rules.rules, path[:-1])) == 1
    return RuleList(*without_part(rules.rules, path[:2] if is_last_clause else path))
