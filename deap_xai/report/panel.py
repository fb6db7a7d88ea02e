"""A part of a replay: fixed HTML, with slots that are filled anew at each step."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from deap_xai.core.episodes import Trace

Slots = dict[str, str]


class Panel(ABC):
    """Its macro in panels.html names slots with `data-text`, `-src`, `-css` and `-state`."""

    macro: str

    @abstractmethod
    def load(self, trace: Trace, steps: Sequence[int]) -> None:
        """Get ready to be asked about `steps`."""

    @abstractmethod
    def slots(self, step: int, is_moment: bool) -> Slots:
        """What each slot holds at a step of the loaded episode."""


def excerpt(trace: Trace, steps: Sequence[int]) -> Trace:
    """Just `steps` of a trace, in that order."""

    def picked(column: Sequence[Any]) -> list[Any]:
        return [column[step] for step in steps]

    return Trace(trace.seed, picked(trace.states), picked(trace.actions), picked(trace.rewards))
