"""One spelling for each test (Paul et al., 2026, section 4.1.3), so that labels can be compared."""

from itertools import product

from deap_xai.rules.model import Clause, Comparison, Entry, Flag, RuleList, Test
from deap_xai.rules.printing import sum_text

MAX_SPLITS = 4
"""How many negated inequalities of one clause are split. Each one doubles the clause."""


def literalised(rules: RuleList) -> RuleList:
    """The same policy with only `>`, `==` and `!=`, and no negated comparison.

    `not a > b` becomes `b > a or a == b`, which differs only where a value is NaN. A clause with
    over `MAX_SPLITS` such tests keeps them as `not a > b`.
    """
    entries = [
        Entry(tuple(split for clause in clauses for split in _split(clause)), action)
        for clauses, action in rules.entries
    ]
    return RuleList(entries, rules.default)


def standard(test: Test) -> Test:
    """`test` as a flag, `a > b`, `not a > b`, `a == b` or `a != b`, with the same truth always."""
    if isinstance(test, Flag):
        return test
    left, operator, right, negated = test
    if operator == "<":
        return Comparison(right, ">", left, negated)
    if operator == ">":
        return test
    left, right = sorted((left, right), key=lambda side: (not side[0].atom, sum_text(side)))
    return Comparison(left, "!=" if (operator == "!=") != negated else "==", right)


def _split(clause: Clause) -> list[Clause]:
    tests = tuple(map(standard, clause))
    choices = list(map(_alternatives, tests))
    if sum(len(each) > 1 for each in choices) > MAX_SPLITS:
        return [tests]
    return list(product(*choices))


def _alternatives(test: Test) -> list[Test]:
    if isinstance(test, Flag) or not test.negated:
        return [test]
    left, _, right, _ = test
    return [Comparison(right, ">", left), standard(Comparison(left, "==", right))]
