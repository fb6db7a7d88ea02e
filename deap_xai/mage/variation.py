"""Random graphs and their mutation. Every result is type-correct; DEAP's `random` is the source."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from deap_xai.core.errors import UserError
from deap_xai.mage.genome import Gene, Genome, Link
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import SCALAR
from deap_xai.mage.schema import Schema

_PATIENCE = 1000
"""How many redraws a node gets before we conclude that nothing fits there."""


def random_graph(schema: Schema) -> Graph:
    """A graph with every gene drawn uniformly, then redrawn until its types fit."""
    types = tuple(schema.makers)
    columns = max(schema.columns, len(schema.actions))
    genome = _filled(Genome(schema, types, (None,) * (columns * len(types)), (), {}))
    outputs = _scalar_addresses(genome)[::-1][: len(schema.actions)]
    if len(outputs) < len(schema.actions):
        raise UserError(f"{columns} columns are too few to reach an output for every action")
    return Graph(replace(genome, outputs=tuple(outputs)))


def mutate_node(graph: Graph, schema: Schema | None = None) -> tuple[Graph]:
    """MAGE's mutation: redraw genes of one active node until it is valid and the program differs.

    Genes come from `schema`, by default the graph's own. An output that has no node of its own,
    as only a loaded graph can, may be given one instead.
    """
    genome = _filled(_under(graph, schema or graph.schema))
    active = list(genome.active)
    loose = [
        place
        for place, link in enumerate(genome.outputs)
        if not isinstance(link, int) or link in genome.outputs[:place]
    ]
    choices = len(active) + len(loose)
    for choice in random.sample(range(choices), choices):
        if choice < len(active):
            mutants = _node_mutants(genome, active[choice])
        else:
            mutants = _output_mutants(genome, loose[choice - len(active)])
        for mutant in mutants:
            if mutant.key != genome.key:
                return _become(graph, mutant)
    return (graph,)


def mutate_constant(graph: Graph, schema: Schema | None = None, sigma: float = 0.3) -> tuple[Graph]:
    """Move one constant by a Gaussian step of `sigma` times its size, keeping three digits.

    A graph whose nodes read no number is given `mutate_node` instead.
    """
    if not sigma > 0:
        raise UserError(f"sigma must be above 0, not {sigma}")
    genome = graph.genome
    constants = [
        (address, place, link)
        for address, (_, links) in genome.active.items()
        for place, link in enumerate(links)
        if isinstance(link, float) and abs(link) < 1e300
    ]
    if not constants:
        return mutate_node(graph, schema)
    address, place, old = random.choice(constants)
    new, spread = old, sigma * max(abs(old), 0.1)
    while new == old or not math.isfinite(new):
        new = float(f"{round(random.gauss(old, spread), 3):.3g}") + 0.0
        spread *= 1.5
    name, links = genome.genes[address] or genome.active[address]
    genes = _changed(genome.genes, address, (name, _changed(links, place, new)))
    return _become(graph, replace(genome, genes=genes))


def _become(graph: Graph, genome: Genome) -> tuple[Graph]:
    graph.genome = genome
    del graph.fitness.values
    return (graph,)


def _under(graph: Graph, schema: Schema) -> Genome:
    """The graph's genes as `schema` governs them. A loaded graph takes on its layout too."""
    if graph.genome.drawn and schema.makers.keys() <= set(graph.genome.types):
        return graph.genome if schema is graph.schema else replace(graph.genome, schema=schema)
    return Graph.from_nodes(schema, graph.nodes, graph.outputs, graph.joystick).genome


def _filled(genome: Genome) -> Genome:
    """`genome` with a random valid gene in each empty place that can hold one."""
    if genome.drawn:
        return genome
    schema, genes = genome.schema, list(genome.genes)
    draft = replace(genome, genes=genes)  # type: ignore[arg-type]
    for address, gene in enumerate(genes):
        makers = schema.makers.get(genome.types[address % len(genome.types)])
        if gene is None and makers:
            links = tuple(_random_link(draft, address) for _ in range(schema.arity))
            start = (random.choice(makers).name, links)
            valid = filter(draft.expressed, _redraws(draft, address, start))
            genes[address] = start if draft.expressed(start) else next(valid, None)
    return replace(genome, genes=tuple(genes), drawn=True)


def _node_mutants(genome: Genome, address: int) -> Iterator[Genome]:
    before = genome.active[address]
    names = {place: name for place, name in genome.names.items() if place != address}
    for gene in _redraws(genome, address, genome.genes[address] or before):
        if genome.expressed(gene) not in (None, before):
            yield replace(genome, genes=_changed(genome.genes, address, gene), names=names)


def _output_mutants(genome: Genome, place: int) -> Iterator[Genome]:
    spare = [address for address in _scalar_addresses(genome) if address not in genome.outputs]
    for address in islice(reversed(spare), 1):
        yield replace(genome, outputs=_changed(genome.outputs, place, address))


def _redraws(genome: Genome, address: int, gene: Gene) -> Iterator[Gene]:
    """A random walk from `gene`. Each step redraws its function, or a link's column or type."""
    width = len(genome.types)
    makers = genome.schema.makers.get(genome.types[address % width])
    name, links = gene
    links += (None,) * (genome.schema.arity - len(links))
    for _ in range(_PATIENCE):
        place, redraws_type = divmod(random.randrange(-1, 2 * len(links)), 2)
        if place < 0:
            name = random.choice(makers).name if makers else name
        elif not redraws_type:
            links = _changed(links, place, _random_link(genome, address, links[place]))
        elif isinstance(link := links[place], int):
            links = _changed(links, place, link - link % width + random.randrange(width))
        yield name, links


def _random_link(genome: Genome, address: int, old: Link = None) -> Link:
    """An input, a constant or an earlier column, all equally likely. `old`'s type is kept."""
    width = len(genome.types)
    terminals = genome.schema.terminals
    column = random.randrange(-len(terminals), address // width)
    if column < 0:
        return terminals[column]
    return column * width + (old % width if isinstance(old, int) else random.randrange(width))


def _scalar_addresses(genome: Genome) -> list[int]:
    return [address for address in range(len(genome.genes)) if genome.type_of(address) == SCALAR]


def _changed(items: tuple, place: int, item: object) -> tuple:
    return (*items[:place], item, *items[place + 1 :])
