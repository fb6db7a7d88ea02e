"""A rule list at work: every test's values, the entry that decides, and what `best` weighs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.report.page import number
from deap_xai.report.panel import Panel, Slots, excerpt
from deap_xai.rules.model import OPERATORS, Best, Flag, RuleList, Test, alone
from deap_xai.rules.printing import sum_text, test_text
from deap_xai.rules.vocabulary import RuleTask


class RulePanel(Panel):
    macro = "rules"

    def __init__(self, task: RuleTask, rules: RuleList) -> None:
        self._task, self._rules, self.actions = task, rules, task.actions
        clauses = [*(entry.clauses for entry in rules.entries), ()]
        tests = dict.fromkeys(test for each in clauses for clause in each for test in clause)
        self._tests = {test: index for index, test in enumerate(tests)}
        self.entries = [
            {
                "clauses": [[(self._tests[t], test_text(t)) for t in clause] for clause in each],
                "action": action if isinstance(action, str) else "best",
                "terms": len(action.formula) if isinstance(action, Best) else 0,
                "parts": _part_names(action) if isinstance(action, Best) else [],
            }
            for each, action in zip(clauses, rules.actions, strict=True)
        ]

    def load(self, trace: Trace, steps: Sequence[int]) -> None:
        shown = excerpt(trace, steps)
        self._rows = {step: row for row, step in enumerate(steps)}
        self._played = [self.actions[each] for each in self._task.act(self._rules, shown)]
        self._results = {test: self._tested(test, shown) for test in self._tests}
        self._weighed = {
            entry: self._parts(action, shown)
            for entry, action in enumerate(self._rules.actions)
            if isinstance(action, Best)
        }

    def slots(self, step: int, is_moment: bool) -> Slots:
        row = self._rows[step]
        played = self._played[row]
        slots = {"action": played}
        for test, index in self._tests.items():
            truths, readings = self._results[test]
            slots[f"truth{index}"] = "true" if truths[row] else "false"
            slots[f"reading{index}"] = readings[row]
        for entry, state in enumerate(self._states(row)):
            slots[f"entry{entry}"] = state
        for entry, parts in self._weighed.items():
            for move, name in enumerate(self.actions):
                is_chosen = name == played and slots[f"entry{entry}"] == "fired"
                slots[f"move{entry}.{move}"] = "chosen" if is_chosen else ""
                for part, value in enumerate(parts[:, row, move]):
                    slots[f"part{entry}.{move}.{part}"] = "–" if np.isnan(value) else number(value)
        return slots

    def _states(self, row: int) -> list[str]:
        """An entry that holds and is not obeyed has an illegal move."""
        states, actions = [], self._rules.actions
        for index, action in enumerate(actions):
            clauses = self._rules.entries[index].clauses if index < len(actions) - 1 else [()]
            if "fired" in states:
                states.append("unreached")
            elif not any(all(self._results[test][0][row] for test in each) for each in clauses):
                states.append("false")
            else:
                obeyed = isinstance(action, Best) or action == self._played[row]
                states.append("fired" if obeyed else "illegal")
        return states

    def _tested(self, test: Test, trace: Trace) -> tuple[Any, list[str]]:
        """Whether a test holds at each step, and the values behind that."""
        if isinstance(test, Flag):
            truths = (self._task.values(alone(test.atom), trace) != 0) != test.negated
            return truths, ["true" if truth else "false" for truth in truths]
        left, right = (self._task.values(side, trace) for side in (test.left, test.right))
        readings = [
            f"{'not ' * test.negated}{number(a)} {test.operator} {number(b)}"
            for a, b in zip(left, right, strict=True)
        ]
        return OPERATORS[test.operator](left, right) != test.negated, readings

    def _parts(self, best: Best, trace: Trace) -> Any:
        """By part, step and move: each term, what lookahead adds, and the total."""
        terms = [self._task.move_values(Best((term,)), trace) for term in best.formula]
        total = self._task.move_values(best, trace)
        return np.array([*terms, *[total - sum(terms)] * bool(best.lookahead), total])


def _part_names(best: Best) -> list[str]:
    terms = [sum_text((term,)) for term in best.formula]
    return [*terms, *["lookahead: the best next move"] * bool(best.lookahead), "value"]
