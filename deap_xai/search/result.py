"""What a finished run hands back."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deap import tools

from deap_xai.core.episodes import Episodes
from deap_xai.core.scores import summary
from deap_xai.search.champion import Finalist
from deap_xai.search.loop import Generation
from deap_xai.search.settings import Settings
from deap_xai.tasks.policy import Policy


@dataclass(frozen=True, repr=False)
class Result:
    settings: Settings
    policy: Policy
    """The champion."""
    validation: Episodes | None
    held_out: Episodes
    sizes: list[Finalist]
    """The best policy of each size, smallest first."""
    last: Generation
    stopped_by: str
    """One of "limit", "observer" and "interrupt"."""
    folder: Path | None

    @property
    def training(self) -> Episodes:
        return self.policy.program.fitness.episodes

    @property
    def logbook(self) -> tools.Logbook:
        return self.last.logbook

    @property
    def hall_of_fame(self) -> tools.HallOfFame:
        return self.last.hall_of_fame

    def summary(self) -> dict[str, Any]:
        """The content of `result.json`."""
        return {
            "format": 1,
            "task": self.policy.task.name,
            "score": self.policy.task.score,
            "training": summary(self.training),
            "validation": self.validation and summary(self.validation),
            "held_out": summary(self.held_out),
            "size": self.policy.size,
            "lookahead": self.policy.lookahead,
            "caveat": self.policy.task.caveat(),
            "sizes": [
                {
                    "size": program.size,
                    "training": program.fitness.episodes.means(),
                    "validation": validation and validation.means(),
                    "program": str(program),
                }
                for program, validation in self.sizes
            ],
            "generations": self.last.number,
            **self.last.spent._asdict(),
            "seconds": self.last.seconds,
            "stopped_by": self.stopped_by,
            "versions": _versions(),
        }

    def __repr__(self) -> str:
        score = self.policy.task.score
        training, held_out = self.training.means()[score], self.held_out.means()[score]
        return f"<Result: mean {score} {held_out:.5g} held out, {training:.5g} in training>"


@cache
def _versions() -> dict[str, str]:
    packages = ("deap-xai", "deap", "numpy", "numba", "gymnasium", "ale-py")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
