"""Rule lists as rows of four integers, for a task's compiled kernel to interpret.

    entry    rows in it, action (or BEST), clauses, rows before its formula
    clause   rows in it, 0, 0, 0
    test     terms, the signs of their sum that make it true, 0, 0
    formula  terms, lookahead, 0, 0
    term     whatever the task chooses

An entry holds its clauses and then its formula, a clause its tests, and a test or a formula its
terms. The default action is a last entry with no clauses.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from deap_xai.rules.model import Best, Entry, Flag, RuleList, Sum, Term, Test, alone

BEST = -1
NEGATIVE, ZERO, POSITIVE = 1, 2, 4
_SIGNS = {"<": NEGATIVE, "==": ZERO, ">": POSITIVE, "!=": NEGATIVE | POSITIVE}
_ROW = Struct("4q")


class Flattener:
    """Flattens rule lists, remembering the parts that relatives share."""

    def __init__(
        self, actions: Sequence[str], term_row: Callable[[Term], tuple[int, int, int, int]]
    ) -> None:
        self._actions = actions
        self._term_row = term_row
        self._entry = lru_cache(maxsize=4096)(self._flatten_entry)
        self._test = lru_cache(maxsize=4096)(self._flatten_test)

    def rules(self, rules: RuleList) -> NDArray[np.int64]:
        return _rows(b"".join(map(self._entry, (*rules.entries, Entry((), rules.default)))))

    def sum(self, total: Sum) -> NDArray[np.int64]:
        """A sum alone, in the shape of a formula."""
        return _rows(self._terms(total, 0))

    def _flatten_entry(self, entry: Entry) -> bytes:
        body = b""
        for clause in entry.clauses:
            tests = b"".join(map(self._test, clause))
            body += _ROW.pack(_with_head(tests), 0, 0, 0) + tests
        formula_at = _with_head(body)
        if isinstance(entry.action, Best):
            action, body = BEST, body + self._terms(*entry.action)
        else:
            action = self._actions.index(entry.action)
        return _ROW.pack(_with_head(body), action, len(entry.clauses), formula_at) + body

    def _flatten_test(self, test: Test) -> bytes:
        if isinstance(test, Flag):
            terms, signs = alone(test.atom), POSITIVE
        else:
            terms, signs = test.difference, _SIGNS[test.operator]
        return self._terms(terms, signs ^ (NEGATIVE | ZERO | POSITIVE) if test.negated else signs)

    def _terms(self, terms: Sum, detail: int) -> bytes:
        rows = [(len(terms), detail, 0, 0), *map(self._term_row, terms)]
        return b"".join(_ROW.pack(*row) for row in rows)


def _with_head(rows: bytes) -> int:
    return len(rows) // _ROW.size + 1


def _rows(packed: bytes) -> NDArray[np.int64]:
    return np.frombuffer(packed, np.int64).reshape(-1, 4)
