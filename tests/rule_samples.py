"""Random rule lists that use the whole language."""

import random

from deap_xai import rules
from deap_xai.rules.model import Atom, Best, Comparison, Entry, RuleList, Term
from deap_xai.search.rules import MUTATORS


def grown(task, seed, variations=25, **language):
    """A policy after many variations."""
    random.seed(seed)
    language = rules.Language(task, **{"max_size": 14, **language})
    individual = language.random_rules()
    for _ in range(variations):
        name = random.choice([*sorted(MUTATORS), "resize", "resize"])
        if name != "entropy_guided":
            MUTATORS[name](individual, language)
    return individual


def arbitrary(task, seed, lookahead=0):
    """A policy that no search would build: any term anywhere, every operator, `best` in entries."""
    generator = random.Random(seed)
    choice = generator.choice

    def terms(actions):
        def atom():
            property_ = choice(task.vocabulary.properties)
            return Atom(property_.name, tuple(generator.choices(actions, k=property_.arity)))

        weights = [1.0, -1.0, 0.5, -2.25, 0.0001, 37.0]
        count = generator.randint(1, 3)
        return tuple(Term(choice(weights), choice([atom(), atom(), None])) for _ in range(count))

    def action():
        formula = terms([*task.actions, *["move"] * 8])
        return choice([choice(task.actions), Best(formula, lookahead)])

    def test():
        sign = choice(["<", ">", "==", "!="])
        return Comparison(terms(task.actions), sign, terms(task.actions), choice([False, True]))

    def some(make):
        return tuple(make() for _ in range(generator.randint(1, 2)))

    return RuleList(some(lambda: Entry(some(lambda: some(test)), action())), action())
