"""Rule lists as Python functions of an observation. Play and export share this code."""

from collections.abc import Iterable, Sequence

from deap_xai.rules.model import MOVE, Action, Atom, Best, RuleList, Sum
from deap_xai.rules.printing import clause_text, condition_text, sum_text
from deap_xai.tasks.gym.spaces import Input


class RuleCode:
    """Writes functions that expect each action as an upper-case constant, listed in `ACTIONS`."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = {each.name: each.code for each in inputs}

    def act(self, rules: RuleList) -> str:
        """`act(observation)`: the action."""
        lines = []
        for clauses, action in rules.entries:
            lines.append(f"if {condition_text(clauses, self._spell, '    ')}:")
            lines.append(f"    return {self._action(action)}")
        return self._function("act", rules.atoms(), *lines, f"return {self._action(rules.default)}")

    def truths(self, rules: RuleList) -> str:
        """`truths(observation)`: whether each clause holds."""
        clauses = [clause for entry in rules.entries for clause in entry.clauses]
        truths = "".join(f"bool({clause_text(clause, self._spell)}), " for clause in clauses)
        return self._function("truths", rules.atoms(), f"return ({truths})")

    def values(self, total: Sum) -> str:
        """`values(observation)`: the sum for each action as `move`."""
        atoms = [term.atom for term in total if term.atom]
        body = f"return [{sum_text(total, self._spell)} for {MOVE} in ACTIONS]"
        return self._function("values", atoms, body)

    def _action(self, action: Action) -> str:
        if isinstance(action, Best):
            return f"max(ACTIONS, key=lambda {MOVE}: {sum_text(action.formula, self._spell)})"
        return action.upper()

    def _spell(self, atom: Atom) -> str:
        if atom.name in self._inputs:
            return atom.name
        actions = (name if name == MOVE else name.upper() for name in atom.arguments)
        # In a sum, NumPy's Booleans would be or-ed and its small integers would wrap.
        return f"float({atom.name}({', '.join(['observation', *actions])}))"

    def _function(self, name: str, atoms: Iterable[Atom], *body: str) -> str:
        used = {atom.name for atom in atoms}
        reads = [f"{each} = {code}" for each, code in self._inputs.items() if each in used]
        return "\n    ".join([f"def {name}(observation):", *reads, *body])
