"""A mutator steered by move entropy, which Paul et al. (2026) propose as future work."""

import random

from deap_xai.core.measures import needs_counters
from deap_xai.explain.semantic import totals
from deap_xai.rules.language import Language
from deap_xai.rules.model import Entry, RuleList
from deap_xai.rules.operators import adopt, first_direction


@needs_counters  # type: ignore[type-var]
def entropy_guided(individual: RuleList, language: Language) -> tuple[RuleList]:
    """Give an under-played action a new entry, just before the one that decides most.

    An action's chance is its shortfall from the most-played one. At the size limit, the entry
    that decides least makes room. An individual without counted episodes, such as a child fresh
    from crossover, is taken to use all its entries equally.
    """
    episodes = getattr(individual.fitness.values, "episodes", None)
    if episodes and episodes.counters:
        played, decided = totals(episodes, "actions"), totals(episodes, "entries")
    else:
        played = list(map(individual.actions.count, language.actions))
        decided = [1] * len(individual.actions)
    shortfalls = [max(played) - count for count in played]
    (action,) = random.choices(language.actions, shortfalls if any(shortfalls) else None)
    newcomer = RuleList([Entry(((language.random_test(),),), action)], action)
    first_direction(newcomer, language)

    entries, busiest = list(individual.entries), decided.index(max(decided))
    entries.insert(busiest, newcomer.entries[0])
    if individual.entries and not language.allows((tuple(entries), individual.default)):
        idlest = decided.index(min(decided[:-1]))
        del entries[idlest + (idlest >= busiest)]
    return adopt(individual, (tuple(entries), individual.default), language)
