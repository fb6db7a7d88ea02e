"""Operators on the structure of rule lists: the paper's, and three that take one small step.

Each works in place and returns a tuple, as DEAP expects. A change that would break the
language's size limit is not made.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from deap_xai.rules.language import Language
from deap_xai.rules.model import MOVE, Best, Comparison, Entry, Flag, RuleList, Rules, Test, size_of
from deap_xai.rules.sites import Kind, Path, part, sites, with_part, without_part

# The original's nominal rate of 0.3, which its framework takes the cube root of.
PERSISTENCE = 0.3 ** (1 / 3)
_SUBTREES: tuple[Kind, ...] = ("entry", "clauses", "clause", "test", "number", "flag", "formula")


def change_value(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Redraw some values: directions, comparison signs or Boolean constants."""

    def redrawn(kind: Kind, value: Any) -> Any:
        if kind == "direction":
            return language.random_action()
        if kind == "negation":
            return random.random() < 0.5
        return random.choice(("<", ">") if value in "<>" else ("==", "!="))

    return _edit_some(individual, ("direction", "negation", "operator"), redrawn)


def increment(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Move some directions on to the next action."""
    return _edit_some(individual, ("direction",), _turner(language, 1))


def rotate(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Turn some directions, all by the same random amount."""
    turn = random.randrange(1, max(2, len(language.actions)))
    return _edit_some(individual, ("direction",), _turner(language, turn))


def reorder(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Swap two items in some lists: the entries, an entry's clauses or a clause's tests."""
    for _, path in _some(sites(individual.rules, "list")):
        if items := list(part(individual.rules, path)):
            a, b = random.choices(range(len(items)), k=2)
            items[a], items[b] = items[b], items[a]
            individual.become(with_part(individual.rules, path, tuple(items)))
    return (individual,)


def resize(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Grow or shrink some lists by one item, at even odds; a shortest list grows."""
    rules = individual.rules
    for _, path in _some(sites(rules, "list")):
        items = list(part(rules, path))
        if len(items) > _shortest(rules, path) and random.random() < 0.5:
            del items[random.randrange(len(items))]
        else:
            items.insert(random.randint(0, len(items)), _random_item(path, language))
        rules = with_part(rules, path, tuple(items))
    return adopt(individual, rules, language)


def add_entry(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Insert one random entry."""
    entries, at = individual.entries, random.randint(0, len(individual.entries))
    entries = (*entries[:at], language.random_entry(), *entries[at:])
    return adopt(individual, (entries, individual.default), language)


def drop_part(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Remove one entry, clause or test."""
    rules = individual.rules
    lengths = [(path, len(part(rules, path))) for _, path in sites(rules, "list")]
    paths = [
        (*path, at)
        for path, length in lengths
        if length > _shortest(rules, path)
        for at in range(length)
    ]
    if paths:
        individual.become(without_part(rules, random.choice(paths)))
    return (individual,)


def replace_test(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Replace one test with a random one."""
    if not (tests := sites(individual.rules, "test")):
        return (individual,)
    rules = with_part(individual.rules, random.choice(tests)[1], language.random_test())
    return adopt(individual, rules, language)


def first_direction(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Make one random test of one random entry ask first about that entry's own action."""
    if individual.entries:
        e = random.randrange(len(individual.entries))
        clauses, action = individual.entries[e]
        places = [(c, t) for c, clause in enumerate(clauses) for t in range(len(clause))]
        c, t = random.choice(places)
        if isinstance(action, str):
            test = _aligned(clauses[c][t], action)
            individual.become(with_part(individual.rules, (0, e, 0, c, t), test))
    return (individual,)


def align(individual: RuleList) -> RuleList:
    """A repair step: `first_direction` applied to every numeric comparison."""

    def entry_aligned(entry: Entry) -> Entry:
        clauses, action = entry
        if isinstance(action, Best):
            return entry
        clauses = tuple(
            tuple(test if isinstance(test, Flag) else _aligned(test, action) for test in clause)
            for clause in clauses
        )
        return Entry(clauses, action)

    entries = tuple(map(entry_aligned, individual.entries))
    if entries != individual.entries:
        individual.become((entries, individual.default))
    return individual


def crossover(first: RuleList, second: RuleList, language: Language) -> tuple[RuleList, RuleList]:
    """Exchange two subtrees of one kind."""
    default: tuple[Kind, Path] = ("direction", (1,))
    kind, path = random.choice(sites(first.rules, *_SUBTREES) or [default])
    if matches := sites(second.rules, kind):
        _exchange(first, path, second, random.choice(matches)[1], language)
    return first, second


def swap_field(first: RuleList, second: RuleList, language: Language) -> tuple[RuleList, RuleList]:
    """The original crossover: draw a field of the grammar that both have, and exchange one of each.

    Most fields hold a single direction, so this changes less than `crossover` does.
    """
    mine, theirs = _fields(first.rules), _fields(second.rules)
    if shared := [field for field in mine if field in theirs]:
        field = random.choice(shared)
        _exchange(first, random.choice(mine[field]), second, random.choice(theirs[field]), language)
    return first, second


def adopt(individual: RuleList, rules: Rules, language: Language) -> tuple[RuleList]:
    """Give `individual` these rules if the language allows them, or if they are no larger."""
    if language.allows(rules) or size_of(rules) < individual.size:
        individual.become(rules)
    return (individual,)


def favoured_path(test: Test) -> Path | None:
    """Where `test` has its first direction: on the side that it wants to be greater."""
    if isinstance(test, Flag):
        return (0, 1, 0) if test.atom.arguments else None
    greater_is_left = (test.operator != "<") != (test.negated and test.operator in "<>")
    for side, sign in ((0, 1), (2, -1)):
        for index, (weight, atom) in enumerate(part(test, (side,))):
            wanted_high = (weight * sign > 0) == greater_is_left
            if wanted_high and atom and atom.arguments and atom.arguments[0] != MOVE:
                return side, index, 1, 1, 0
    return None


def _exchange(one: RuleList, here: Path, other: RuleList, there: Path, language: Language) -> None:
    given, taken = part(one.rules, here), part(other.rules, there)
    if given != taken:
        adopt(one, with_part(one.rules, here, taken), language)
        adopt(other, with_part(other.rules, there, given), language)


@lru_cache(maxsize=256)  # Survivors are parents again and again.
def _fields(rules: Rules) -> dict[Any, list[Path]]:
    """The sites of each field. Each side of a comparison, and each argument, is its own."""
    fields = defaultdict(list)
    for kind, path in sites(rules, *_SUBTREES, "direction", "operator", "negation"):
        field: Any = kind, len(path), path[5:6]
        if kind == "direction" and len(path) > 3:
            atom = part(rules, path[:-2])
            field = atom.name, len(atom.arguments), path[-1]
        fields[field].append(path)
    return fields


def _aligned(test: Comparison | Flag, action: str) -> Test:
    path = favoured_path(test)
    return test if path is None or part(test, path) == action else with_part(test, path, action)


def _shortest(rules: Rules, path: Path) -> int:
    """No list may be empty, but a formula needs no entries before it."""
    return 0 if path == (0,) and isinstance(rules[1], Best) else 1


def _random_item(path: Path, language: Language) -> Any:
    if len(path) == 1:
        return language.random_entry()
    return (language.random_test(),) if len(path) == 3 else language.random_test()


def _turner(language: Language, turn: int) -> Callable[[Kind, str], str]:
    actions = language.actions
    return lambda kind, action: actions[(actions.index(action) + turn) % len(actions)]


def _some(candidates: list[tuple[Kind, Path]]) -> list[tuple[Kind, Path]]:
    """One site, then more with chance `PERSISTENCE` each, until one comes up twice."""
    chosen: list[tuple[Kind, Path]] = []
    while candidates and (site := random.choice(candidates)) not in chosen:
        chosen.append(site)
        if random.random() >= PERSISTENCE:
            break
    # Inner parts come first, as changing an outer one may move them.
    return sorted(chosen, key=lambda site: -len(site[1]))


def _edit_some(
    individual: RuleList, kinds: tuple[Kind, ...], edit: Callable[[Kind, Any], Any]
) -> tuple[RuleList]:
    rules = individual.rules
    for kind, path in _some(sites(rules, *kinds)):
        rules = with_part(rules, path, edit(kind, part(rules, path)))
    individual.become(rules)
    return (individual,)
