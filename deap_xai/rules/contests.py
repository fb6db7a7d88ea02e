"""Mutators for tests that weigh an entry's action against another by one property.

Such tests make strong if/else policies, and uniformly drawn ones are rarely of that form.
"""

import random

from deap_xai.rules.language import Language
from deap_xai.rules.model import MIRRORED, Atom, Comparison, Entry, RuleList, Rules, alone
from deap_xai.rules.operators import adopt
from deap_xai.rules.sites import Path, part, sites, with_part


def add_contest(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Add `property(action) <or> property(rival)` to a clause, as a clause, or as an entry."""
    rules = individual.rules
    path = random.choice(sites(rules, "list"))[1]
    action = language.random_action() if len(path) == 1 else individual.actions[path[1]]
    rivals = [each for each in language.actions if each != action]
    if not isinstance(action, str) or not rivals or not language.formula_terms:
        return (individual,)
    name, operator = _criterion(individual, language)
    own, rival = (alone(Atom(name, (each,))) for each in (action, random.choice(rivals)))
    test = Comparison(own, operator, rival)
    if random.random() < 0.2:  # The action wins ties too.
        test = Comparison(own, MIRRORED[operator], rival, negated=True)
    new = {1: Entry(((test,),), action), 3: (test,), 4: test}[len(path)]
    items = part(rules, path)
    at = random.randint(0, len(items))
    return adopt(individual, with_part(rules, path, (*items[:at], new, *items[at:])), language)


def swap_property(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Judge by another property: in one comparison of two actions, or in all like it."""
    rules = individual.rules
    contests = _contests(rules)
    if contests and language.formula_terms:
        chosen = random.choice(contests)
        kin = [each for each in contests if each[1].atoms[0].name == chosen[1].atoms[0].name]
        name, turns = random.choice(language.formula_terms).name, random.random() < 0.5
        for path, test in random.choice([[chosen], kin]):
            left, right = (alone(atom._replace(name=name)) for atom in test.atoms)
            operator = MIRRORED[test.operator] if turns else test.operator
            rules = with_part(rules, path, Comparison(left, operator, right, test.negated))
        individual.become(rules)
    return (individual,)


def _contests(rules: Rules) -> list[tuple[Path, Comparison]]:
    tests = ((path, part(rules, path)) for _, path in sites(rules, "comparison"))
    return [(path, test) for path, test in tests if _is_contest(test)]


def _is_contest(test: Comparison) -> bool:
    atoms = test.atoms
    return (
        test.operator in MIRRORED and test.size == 1 and [len(a.arguments) for a in atoms] == [1, 1]
    )


def _criterion(individual: RuleList, language: Language) -> tuple[str, str]:
    """A property and whether more of it is better: half the time, one that the policy uses."""
    if (contests := _contests(individual.rules)) and random.random() < 0.5:
        _, test = random.choice(contests)
        return test.atoms[0].name, MIRRORED[test.operator] if test.negated else test.operator
    return random.choice(language.formula_terms).name, random.choice("<>")
