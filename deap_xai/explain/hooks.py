"""Metrics for DEAP's `Statistics`, and distances as fitness measures."""

import random
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from deap_xai.core.episodes import Episodes
from deap_xai.core.individual import Individual
from deap_xai.core.measures import Measure, find_measure
from deap_xai.explain import semantic  # noqa: F401  Names its measures.
from deap_xai.explain.edit_distance import nted
from deap_xai.explain.trees import Tree, tree_of
from deap_xai.rules.literalisation import literalised
from deap_xai.rules.model import RuleList


class Metric:
    """A key for DEAP's statistics: `tools.Statistics(Metric("move_entropy"))`.

    It applies a measure, given by name or as a callable `(individual, episodes)`, to the episodes
    that earned the individual's fitness.
    """

    def __init__(self, measure: str | Measure) -> None:
        self.measure = find_measure(measure) if isinstance(measure, str) else measure
        self.needs_counters = hasattr(self.measure, "needs_counters")

    def __call__(self, individual: Individual) -> float:
        return self.measure(individual, individual.fitness.episodes)


def tree_diversity(population: Sequence[Individual], pairs: int = 200) -> float:
    """The mean NTED over at most `pairs` pairs. It leaves the global random state alone."""
    count, generator = len(population), random.Random(0)
    chosen: list[Sequence[int]]
    if count * (count - 1) // 2 <= pairs:
        chosen = list(combinations(range(count), 2))
    else:
        chosen = [generator.sample(range(count), 2) for _ in range(pairs)]
    return fmean([nted(_tree(population[a]), _tree(population[b])) for a, b in chosen] or [0.0])


def distinct_share(population: Sequence[Individual]) -> float:
    """The number of different programs over the population's size."""
    return len(set(population)) / len(population)


def distance_to(reference: Individual) -> Measure:
    """A measure: the NTED between an individual and `reference`."""
    tree = _tree(reference)

    def distance(individual: Individual, episodes: Episodes) -> float:
        return nted(_tree(individual), tree)

    return distance


def _tree(program: Individual) -> Tree:
    """Rotating and pruning would cost games, so within a search a policy is only literalised."""
    return tree_of(literalised(program) if isinstance(program, RuleList) else program)
