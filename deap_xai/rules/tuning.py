"""Operators on the weighted sums of rule lists: their terms and their constants."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from math import hypot

from deap_xai.rules.language import Language
from deap_xai.rules.model import Atom, Best, Comparison, RuleList
from deap_xai.rules.operators import adopt
from deap_xai.rules.sites import part, sites, with_part


@dataclass
class _Linear:
    """A formula, or a comparison moved into the form `sum <operator> bound`."""

    original: Best | Comparison
    weights: dict[Atom, float]
    bound: float

    @classmethod
    def of(cls, original: Best | Comparison) -> "_Linear":
        terms = original.formula if isinstance(original, Best) else original.difference
        linear = cls(original, {}, 0.0)
        for weight, atom in terms:
            if atom:
                linear.weights[atom] = linear.weights.get(atom, 0.0) + weight
            else:
                linear.bound -= weight
        linear.weights = {atom: weight for atom, weight in linear.weights.items() if weight}
        return linear

    def spread(self, language: Language) -> float:
        return hypot(*(weight * language.spread(atom) for atom, weight in self.weights.items()))

    def shift(self, changes: dict[Atom, float], language: Language) -> None:
        """Add `changes` to the weights, turning a boundary about the origin or a typical state."""
        for atom, change in changes.items():
            self.weights[atom] = self.weights.get(atom, 0.0) + change
        if isinstance(self.original, Comparison) and language.constants and random.random() < 0.5:
            state = language.random_state(changes)
            self.bound += sum(change * state[atom] for atom, change in changes.items())

    def rebuilt(self, language: Language) -> Best | Comparison:
        weights = {atom: weight for atom, weight in self.weights.items() if weight}
        if not weights:
            return self.original
        if isinstance(self.original, Best):
            return self.original._replace(formula=language.formula(weights))
        rebuilt = language.comparison(weights, self.original.operator, self.bound)
        return rebuilt._replace(negated=self.original.negated)


def tune(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Take Gaussian steps, of a random scale, on the constants of one sum."""
    step = 10 ** random.uniform(-1.7, 0)

    def edit(linear: _Linear) -> None:
        spread, count = linear.spread(language), len(linear.weights)
        has_bound = isinstance(linear.original, Comparison) and language.constants
        if count > 1 and (language.sums or isinstance(linear.original, Best)):
            relative = random.random() < 0.5
            atoms = random.sample(list(linear.weights), random.randint(1, count))
            scales = {
                atom: linear.weights[atom] if relative else spread / language.spread(atom) / count
                for atom in atoms
            }
            linear.shift({atom: random.gauss(0, step) * scales[atom] for atom in atoms}, language)
        if has_bound and (count == 1 or random.random() < 0.5):
            linear.bound = (
                0.0 if random.random() < 0.05 else random.gauss(linear.bound, step * spread)
            )

    return _edit_one(individual, language, edit, tunes_bounds=True)


def add_term(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Add a term of modest weight to one sum."""
    return _edit_one(individual, language, lambda linear: _add(linear, language))


def drop_term(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Remove a term from one sum."""
    return _edit_one(individual, language, lambda linear: _drop(linear, language))


def swap_term(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Replace a term of one sum with another property."""

    def edit(linear: _Linear) -> None:
        _drop(linear, language)
        _add(linear, language)

    return _edit_one(individual, language, edit)


def blend(first: RuleList, second: RuleList, language: Language) -> tuple[RuleList, RuleList]:
    """Move the constants of each policy along the line to those of the other's matching sums.

    Averaging cancels the noise that selection on a few episodes leaves in each parent.
    """
    one, other = first.rules, second.rules
    for child, mine, theirs in ((first, one, other), (second, other, one)):
        rules, share = mine, random.gauss(0.5, 0.5)
        others = sites(theirs, "formula", "comparison")
        for site in sites(mine, "formula", "comparison"):
            path = site[1]
            if site in others and _is_open(part(mine, path), language, tunes_bounds=True):
                linear = _Linear.of(part(mine, path))
                if _move_towards(linear, _Linear.of(part(theirs, path)), share, language):
                    rules = with_part(rules, path, linear.rebuilt(language))
        adopt(child, rules, language)
    return first, second


def _move_towards(linear: _Linear, other: _Linear, share: float, language: Language) -> bool:
    common = [atom for atom in linear.weights if atom in other.weights]
    same_atoms = len(common) == len(linear.weights) == len(other.weights)
    if not common or not (same_atoms or isinstance(linear.original, Best)):
        return False
    mine, theirs = (
        hypot(*(each.weights[atom] * language.spread(atom) for atom in common))
        for each in (linear, other)
    )
    for atom in common:
        linear.weights[atom] += share * (other.weights[atom] * mine / theirs - linear.weights[atom])
    linear.bound += share * (other.bound * mine / theirs - linear.bound)
    return True


def _add(linear: _Linear, language: Language) -> None:
    atom, weight = language.random_term(for_formula=isinstance(linear.original, Best))
    scale = (linear.spread(language) or 1.0) * 10 ** random.uniform(-1.3, 0)
    linear.shift({atom: weight * scale}, language)


def _drop(linear: _Linear, language: Language) -> None:
    atom = random.choice(list(linear.weights))
    linear.shift({atom: -linear.weights[atom]}, language)


def _is_open(site: Best | Comparison, language: Language, *, tunes_bounds: bool) -> bool:
    """Whether the language lets these operators change `site`."""
    if isinstance(site, Best):
        return bool(language.formula_terms)
    if site.operator not in ("<", ">"):
        return False
    return language.sums or (tunes_bounds and language.constants and len(site.atoms) == 1)


def _edit_one(
    individual: RuleList,
    language: Language,
    edit: Callable[[_Linear], None],
    *,
    tunes_bounds: bool = False,
) -> tuple[RuleList]:
    rules = individual.rules
    paths = [
        path
        for _, path in sites(rules, "formula", "comparison")
        if _is_open(part(rules, path), language, tunes_bounds=tunes_bounds)
    ]
    if paths:
        path = random.choice(paths)
        linear = _Linear.of(part(rules, path))
        if linear.weights:
            edit(linear)
            adopt(individual, with_part(rules, path, linear.rebuilt(language)), language)
    return (individual,)
