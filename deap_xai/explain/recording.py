"""The states that a graph met, kept so that variants of it can be tried on them quickly."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from deap_xai.core.episodes import Trace
from deap_xai.mage.graph import Graph
from deap_xai.mage.memory import NodeMemory

_MEMORY_BYTES = 300 * 2**20
_TRIM_EVERY = 500
State = tuple[int, ...]
"""The id of each input's value."""


class Recording:
    """Equal frames and states are kept once. A variant recomputes only the nodes that differ."""

    def __init__(self, task: Any, traces: Iterable[Trace]) -> None:
        ids: dict[bytes, int] = {}
        self._values: list[Any] = []
        self._memory = NodeMemory(_MEMORY_BYTES)
        self.actions: dict[State, int] = {}
        self.visits: Counter[State] = Counter()

        def id_of(value: Any) -> int:
            array = np.asarray(value)
            content = array.tobytes()
            if content not in ids:
                ids[content] = len(self._values)
                if array.ndim > 1:  # Shares the key's memory, and lets the trace go.
                    value = np.frombuffer(content, array.dtype).reshape(array.shape)
                self._values.append(value)
            return ids[content]

        for trace in traces:
            for observation, action in zip(trace.states, trace.actions, strict=True):
                state = tuple(map(id_of, task.inputs(observation)))
                self.actions[state] = action
                self.visits[state] += 1

    def inputs(self, state: State) -> list[Any]:
        return [self._values[each] for each in state]

    def replay(self, graph: Graph, watch: Sequence[str] = ()) -> Iterator[tuple[State, int, Any]]:
        """Each distinct state, with the action of `graph` and the values of `watch` there."""
        step = self._memory.step_function(graph, watch)
        for index, state in enumerate(self.actions):
            if index % _TRIM_EVERY == 0:
                self._memory.trim()
            action, values = step(*state, *self.inputs(state))
            yield state, action, values

    def changes(self, graph: Graph) -> Iterator[int]:
        """The visits to each state in which `graph` acts otherwise than was recorded."""
        for state, action, _ in self.replay(graph):
            if action != self.actions[state]:
                yield self.visits[state]
