"""The parts of a rule list. All are immutable, so relatives share them."""

from collections.abc import Iterator, Sequence
from operator import eq, gt, lt, ne
from typing import NamedTuple

from deap_xai.core.individual import Individual

MOVE = "move"
"""Inside `best(...)`, the argument that stands for the move being valued."""
OPERATORS = {"<": lt, ">": gt, "==": eq, "!=": ne}
MIRRORED = {"<": ">", ">": "<"}


class Atom(NamedTuple):
    """A property asked about some actions, such as `score_gains(down, left)`."""

    name: str
    arguments: tuple[str, ...] = ()


class Term(NamedTuple):
    """A weighted atom, or a constant if `atom` is None."""

    weight: float
    atom: Atom | None


Sum = tuple[Term, ...]


class Comparison(NamedTuple):
    left: Sum
    operator: str
    right: Sum
    negated: bool = False

    @property
    def atoms(self) -> list[Atom]:
        return [term.atom for term in self.left + self.right if term.atom]

    @property
    def difference(self) -> Sum:
        """The left side minus the right."""
        return (*self.left, *(Term(-weight, atom) for weight, atom in self.right))

    @property
    def size(self) -> int:
        """One, or with a weighted sum the number of properties on both sides."""
        return 1 if len(self.left) == len(self.right) == 1 else max(1, len(self.atoms))


class Flag(NamedTuple):
    """A Boolean property as a test."""

    atom: Atom
    negated: bool = False

    @property
    def atoms(self) -> list[Atom]:
        return [self.atom]

    @property
    def size(self) -> int:
        return 1


class Best(NamedTuple):
    """The legal move that maximises `formula`."""

    formula: Sum
    lookahead: int = 0


Test = Comparison | Flag
Clause = tuple[Test, ...]
Action = str | Best


class Entry(NamedTuple):
    """Take `action` if all the tests of any one clause hold."""

    clauses: tuple[Clause, ...]
    action: Action


Rules = tuple[tuple[Entry, ...], Action]


class RuleList(Individual):
    """Ordered entries and a default action: the first entry that holds decides."""

    def __init__(self, entries: Sequence[Entry], default: Action) -> None:
        super().__init__()
        self.rules: Rules = (tuple(entries), default)

    def become(self, rules: Rules) -> None:
        """Replace the rules, and drop the fitness that the old ones earned."""
        entries, default = rules
        self.rules = (tuple(entries), default)
        del self.fitness.values

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.rules[0]

    @property
    def default(self) -> Action:
        return self.rules[1]

    @property
    def actions(self) -> list[Action]:
        """Each entry's action, then the default."""
        return [*(entry.action for entry in self.entries), self.default]

    @property
    def key(self) -> Rules:
        return self.rules

    @property
    def size(self) -> int:
        return size_of(self.rules)

    @property
    def lookahead(self) -> int:
        """How many moves past its own the policy looks."""
        return max((each.lookahead for each in self.actions if isinstance(each, Best)), default=0)

    def atoms(self) -> Iterator[Atom]:
        """Every question that the policy asks, repeats included."""
        for entry in self.entries:
            for clause in entry.clauses:
                for test in clause:
                    yield from test.atoms
        for action in self.actions:
            if isinstance(action, Best):
                yield from (term.atom for term in action.formula if term.atom)

    def dump(self) -> str:
        return str(self)

    def __str__(self) -> str:
        from deap_xai.rules.printing import rules_text  # The printer needs this module's types.

        return rules_text(self)

    def __repr__(self) -> str:
        return f"<RuleList of size {self.size}>"


def size_of(rules: Rules) -> int:
    """The number of comparisons, Boolean tests and formula terms."""
    entries, default = rules
    size = len(default.formula) if isinstance(default, Best) else 0
    for clauses, action in entries:
        if isinstance(action, Best):
            size += len(action.formula)
        for clause in clauses:
            for test in clause:
                size += test.size
    return size


def alone(atom: Atom) -> Sum:
    """`atom` as one side of a comparison."""
    return (Term(1.0, atom),)


def constant(value: float) -> Sum:
    """`value` as one side of a comparison."""
    return (Term(value, None),)
