"""Selection operators, in DEAP's calling convention."""

import random
from collections.abc import Sequence
from itertools import cycle, islice
from operator import attrgetter
from typing import TypeVar

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.individual import Individual

Genome = TypeVar("Genome", bound=Individual)
_by_fitness = attrgetter("fitness.wvalues")


def ranked(individuals: Sequence[Genome], parsimony: float = 0.0) -> list[Genome]:
    """Best first, each unit of size costing `parsimony` ranks. Ties keep their order.

    Counting in ranks makes the pressure the same whatever the scale of the scores.
    """
    order = sorted(individuals, key=_by_fitness, reverse=True)
    if parsimony:
        costs = [rank + parsimony * each.size for rank, each in enumerate(order)]
        order = [order[index] for index in sorted(range(len(order)), key=costs.__getitem__)]
    return order


def select_best(individuals: Sequence[Genome], k: int) -> list[Genome]:
    """The best `k`, going round again if there are fewer."""
    return list(islice(cycle(ranked(individuals)), k))


def select_tournament(individuals: Sequence[Genome], k: int, size: int) -> list[Genome]:
    """`k` times, the best of `size` different individuals; the first drawn wins a tie."""
    size = min(size, len(individuals))
    return [max(random.sample(individuals, size), key=_by_fitness) for _ in range(k)]


def select_lexicase(individuals: Sequence[Genome], k: int, measure: str = "return") -> list[Genome]:
    """Lexicase selection with episodes as the cases.

    Each pick goes through the seeds in a random order, keeping those with the highest `measure`
    on each. DEAP's `selLexicase` would take the fitness's measures for cases.
    """
    played = [each.fitness.episodes for each in individuals]
    if any(episodes.seeds != played[0].seeds for episodes in played):
        raise UserError("lexicase selection needs individuals that played the same seeds")
    if measure not in played[0].measures:
        raise UserError(unknown("episode measure", measure, played[0].measures))
    cases = list(zip(*(episodes.measures[measure] for episodes in played), strict=True))
    chosen = []
    for _ in range(k):
        left = list(range(len(individuals)))
        for scores in random.sample(cases, len(cases)):
            top = max(scores[index] for index in left)
            left = [index for index in left if scores[index] == top]
            if len(left) == 1:
                break
        chosen.append(individuals[random.choice(left)])
    return chosen
