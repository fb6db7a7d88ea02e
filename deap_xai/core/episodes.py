"""What playing leaves behind: light summaries of many episodes, or the full trace of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple


class Episodes(NamedTuple):
    """One policy's episodes. Every list has one plain (JSON) item for each seed."""

    seeds: list[int]
    measures: dict[str, list[float]]
    """`return`, `steps` and the task's own measures, such as `highest_tile`."""
    fingerprints: list[int]
    """Equal for two episodes that went the same way."""
    counters: dict[str, list[Any]]
    """What the policy did, if asked for: `actions` counts each action; genomes add their own."""

    def means(self) -> dict[str, float]:
        """The mean of each measure."""
        return {name: fmean(values) for name, values in self.measures.items()}

    def on(self, seeds: Sequence[int]) -> "Episodes":
        """The episodes of `seeds`, in that order."""
        row_of = {seed: row for row, seed in enumerate(self.seeds)}
        rows = [row_of[seed] for seed in seeds]
        return Episodes(
            list(seeds),
            {name: [column[row] for row in rows] for name, column in self.measures.items()},
            [self.fingerprints[row] for row in rows],
            {name: [column[row] for row in rows] for name, column in self.counters.items()},
        )


def join(parts: Sequence[Episodes]) -> Episodes:
    """One policy's batches of episodes, end to end."""
    first = parts[0]
    if len(parts) == 1:
        return first
    return Episodes(
        list(chain(*(part.seeds for part in parts))),
        {name: list(chain(*(part.measures[name] for part in parts))) for name in first.measures},
        list(chain(*(part.fingerprints for part in parts))),
        {name: list(chain(*(part.counters[name] for part in parts))) for name in first.counters},
    )


@dataclass(frozen=True)
class Trace:
    """One episode, decision by decision."""

    seed: int
    states: Sequence[Any]
    """The observation before each decision, as exported code would receive it."""
    actions: Sequence[int]
    """Indices into the task's `actions`."""
    rewards: Sequence[float]
    reasons: dict[str, Sequence[int]] = field(default_factory=dict)
    """For rule lists, the `entry` that decided and its first true `clause` (-1: none)."""
