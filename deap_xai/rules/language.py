"""The rule lists that a search may build, and how to draw their parts at random."""

import random
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError, unknown
from deap_xai.core.seeds import training_seeds
from deap_xai.rules.model import (
    MIRRORED,
    MOVE,
    Action,
    Atom,
    Best,
    Comparison,
    Entry,
    Flag,
    RuleList,
    Rules,
    Sum,
    Term,
    Test,
    alone,
    constant,
    size_of,
)
from deap_xai.rules.parsing import MAX_ENTRIES, MAX_FORMULAS, MAX_TERMS
from deap_xai.rules.vocabulary import Property, RuleTask

_SAMPLE_EPISODES = 40


class Language:
    """A task's vocabulary, narrowed and bounded for a search.

    Args:
        task: Supplies the actions and properties.
        properties: The names to use; all of the task's by default.
        constants: Whether a comparison may hold a number.
        sums: Whether a side of a comparison may be a weighted sum.
        best: Whether the default action is `best(formula)`.
        lookahead: The lookahead of such a formula.
        max_size: No operator makes a larger policy.
        digits: The significant digits that a weight keeps.
    """

    def __init__(
        self,
        task: RuleTask,
        *,
        properties: Sequence[str] | None = None,
        constants: bool = False,
        sums: bool = False,
        best: bool = False,
        lookahead: int = 0,
        max_size: int = 15,
        digits: int = 3,
    ) -> None:
        vocabulary = task.vocabulary
        names = vocabulary.names if properties is None else properties
        for name in names:
            if name not in vocabulary.names:
                raise UserError(unknown("property", name, vocabulary.names))
        self.task, self.vocabulary, self.actions = task, vocabulary, vocabulary.actions
        self.properties = [each for each in vocabulary.properties if each.name in names]
        self.numbers = [each for each in self.properties if not each.boolean]
        self.formula_terms = [each for each in self.numbers if each.arity == 1]
        self.constants, self.sums, self.best = constants, sums, best
        self.lookahead, self.max_size, self.digits = lookahead, max_size, digits
        if not self.properties:
            raise UserError(f"a rule list for {task.name} needs at least one property")
        if best and not self.formula_terms:
            raise UserError("best(...) needs a numeric property of one action; set best = false")
        if best and lookahead > vocabulary.max_lookahead:
            raise UserError(f"lookahead is at most {vocabulary.max_lookahead} on {task.name}")

    def allows(self, rules: Rules) -> bool:
        """Whether `rules` is within the size limit, and the limits of the text form."""
        size = size_of(rules)
        if size <= min(MAX_FORMULAS, self.max_size):
            return True
        formulas = sum(isinstance(entry.action, Best) for entry in rules[0])
        return size <= self.max_size and len(rules[0]) <= MAX_ENTRIES and formulas < MAX_FORMULAS

    def random_rules(self) -> RuleList:
        """A small random policy: one entry with one test, or a short formula."""
        if self.best:
            count = min(random.randint(1, 3), self.max_size)
            weights = dict(self.random_term(for_formula=True) for _ in range(count))
            return RuleList((), Best(self.formula(weights), self.lookahead))
        return RuleList((self.random_entry(),), self.random_action())

    def random_action(self) -> Action:
        return random.choice(self.actions)

    def random_entry(self) -> Entry:
        return Entry(((self.random_test(),),), self.random_action())

    def random_atom(self, property_: Property) -> Atom:
        return Atom(property_.name, tuple(random.choices(self.actions, k=property_.arity)))

    def random_test(self) -> Test:
        property_ = random.choice(self.properties)
        atom, operator = self.random_atom(property_), random.choice("<>")
        if property_.boolean:
            return Flag(atom, random.random() < 0.5)
        if self.sums and self.max_size > 1 and not property_.categorical and random.random() < 0.3:
            weights = dict(self.random_term(for_formula=False) for _ in range(2))
            return self.comparison(weights, operator, self.random_threshold(weights))
        peers = [each for each in self.numbers if each.unit == property_.unit]
        has_peer = property_.arity > 0 or len(peers) > 1
        if self.constants and (not has_peer or random.random() < 0.2):
            if property_.categorical:
                value = random.choice(self.sampled(atom))
                return Comparison(alone(atom), random.choice(("==", operator)), constant(value))
            return self.comparison({atom: 1.0}, operator, self.random_threshold({atom: 1.0}))
        other = self.random_atom(random.choice(peers if has_peer else self.numbers))
        return Comparison(alone(atom), operator, alone(other))

    def random_term(self, *, for_formula: bool) -> tuple[Atom, float]:
        """An atom, and a weight that gives it a spread of about one."""
        if for_formula:
            atom = Atom(random.choice(self.formula_terms).name, (MOVE,))
        else:
            atom = self.random_atom(random.choice(self.numbers or self.properties))
        return atom, random.choice((-1, 1)) * random.lognormvariate(0, 0.7) / self.spread(atom)

    def random_threshold(self, weights: Mapping[Atom, float]) -> float:
        """Zero, or the value of the sum in some typical state."""
        if not self.constants or random.random() < 0.3:
            return 0.0
        state = self.random_state(weights)
        return sum(weight * state[atom] for atom, weight in weights.items())

    def random_state(self, atoms: Iterable[Atom]) -> dict[Atom, float]:
        where = random.random()
        return {atom: self.sampled(atom)[int(where * len(self.sampled(atom)))] for atom in atoms}

    def formula(self, weights: Mapping[Atom, float]) -> Sum:
        """A formula with these proportions, in few digits: its smallest weight is one."""
        unit = min(map(abs, weights.values())) or 1.0
        terms = [Term(self._rounded(weight / unit), atom) for atom, weight in weights.items()]
        return tuple(terms[: MAX_TERMS - 1])

    def comparison(self, weights: Mapping[Atom, float], operator: str, bound: float) -> Comparison:
        """`sum operator bound`, scaled like a formula and opening with a positive term."""
        if next(iter(weights.values())) < 0:
            weights = {atom: -weight for atom, weight in weights.items()}
            operator, bound = MIRRORED.get(operator, operator), -bound
        unit = min(map(abs, weights.values())) or 1.0
        return Comparison(self.formula(weights), operator, constant(self._rounded(bound / unit)))

    def sampled(self, atom: Atom) -> list[float]:
        """The values of `atom` in typical states."""
        return _summary(self.task, atom)[0]

    def spread(self, atom: Atom) -> float:
        """How much `atom` varies: between moves if it asks about `move`, else between states."""
        return _summary(self.task, atom)[1]

    def _rounded(self, number: float) -> float:
        limit = min(self.vocabulary.max_weight, 1e100)
        number = float(f"{max(-limit, min(limit, number)):.{self.digits}g}")
        decimals = self.vocabulary.decimals
        return (number if decimals is None else round(number, decimals)) + 0.0  # Never -0.


@lru_cache(maxsize=8)
def _typical_states(task: RuleTask) -> Trace:
    return task.sample(training_seeds(0, _SAMPLE_EPISODES))


@lru_cache(maxsize=4096)
def _summary(task: RuleTask, atom: Atom) -> tuple[list[float], float]:
    """The values of `atom` in typical states, and their spread."""
    if MOVE in atom.arguments:
        by_move = np.ma.masked_invalid(task.move_values(Best(alone(atom)), _typical_states(task)))
        values = (by_move - by_move.mean(axis=1, keepdims=True)).filled(0).ravel()
    else:
        values = np.nan_to_num(task.values(alone(atom), _typical_states(task)), posinf=0, neginf=0)
    return values.tolist(), float(values.std()) or 1.0
