"""The best policies of each size that a search has met."""

from collections.abc import Sequence

from deap_xai.core.individual import Individual

Front = dict[int, list[Individual]]
"""For each size its record holders, best first. Two are kept, as a record may be luck."""
_HOLDERS = 2


def improves(front: Front, individual: Individual) -> bool:
    """Whether `individual` beats every holder that is no larger."""
    size, fitness = individual.size, individual.fitness.wvalues
    return all(fitness > held[0].fitness.wvalues for other, held in front.items() if other <= size)


def updated_front(front: Front, population: Sequence[Individual], sizes: Sequence[int]) -> Front:
    """`front` with a scored population's records; a holder scored again takes its new score."""
    front = dict(front)
    for individual, size in zip(population, sizes, strict=True):
        held = front.get(size, [])
        if len(held) < _HOLDERS or individual.fitness > held[-1].fitness or individual in held:
            held = [individual, *(holder for holder in held if holder != individual)]
            held.sort(key=lambda holder: holder.fitness.wvalues, reverse=True)
            front[size] = held[:_HOLDERS]
    return front


def trade_offs(front: Front) -> list[Individual]:
    """The holders of those sizes at which growing paid, smallest first."""
    holders: list[Individual] = []
    record: tuple[float, ...] = ()
    for _, held in sorted(front.items()):
        if held[0].fitness.wvalues > record:
            holders, record = holders + held, held[0].fitness.wvalues
    return holders
