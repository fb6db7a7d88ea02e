"""What a study found, as rows: one a run, one a variant, one a comparison, one a curve's point."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deap_xai.core.records import prefixed
from deap_xai.study import statistics
from deap_xai.study.folder import run_file
from deap_xai.study.plan import Arm, Plan
from deap_xai.study.recipe import Record

Row = dict[str, Any]
SPLITS = ("training", "held_out")
_AXES = {"generations": "gen", "episodes": "total_episodes", "decisions": "total_decisions"}
_CURVE_POINTS = 101


class Outcome(NamedTuple):
    """An arm's finished runs, in order of seed."""

    arm: Arm
    records: list[Record]

    @property
    def names(self) -> Row:
        return {"task": self.arm.task, "variant": self.arm.variant}

    def scores(self, split: str) -> list[float]:
        return [record[split]["mean"][record["score"]] for record in self.records]

    def curve(self, unit: str) -> list[list[float]]:
        """Points of the budget, and there the leaders' mean training score and its interval.

        A run that has ended keeps its last score.
        """
        logs = [(each["logbook"][_AXES[unit]], each["logbook"]["best"]) for each in self.records]
        first, last = (max(spent[end] for spent, _ in logs) for end in (0, -1))
        grid = np.unique(np.linspace(first, last, _CURVE_POINTS).round().astype(int))
        curves = [np.take(best, np.searchsorted(at, grid, "right") - 1) for at, best in logs]
        return [each.tolist() for each in (grid, *statistics.band(np.array(curves)))]


@dataclass(frozen=True, repr=False)
class Study:
    """Each list of rows is also a CSV file in `folder`, and fits `pandas.DataFrame`."""

    plan: Plan
    folder: Path
    outcomes: list[Outcome]
    failures: list[Row]
    """The `task`, `variant`, `seed` and `error` of each run that failed."""
    computed: int
    """How many runs were done now, and not read from the folder."""

    @cached_property
    def runs(self) -> list[Row]:
        return [row for outcome in self.outcomes for row in _run_rows(outcome)]

    @cached_property
    def summary(self) -> list[Row]:
        """For each task and variant, the statistics of `training_…` and `held_out_…`."""
        rows = []
        for outcome in self._finished:
            row = outcome.names | {"runs": len(outcome.records)}
            for split in SPLITS:
                row |= prefixed(split, statistics.describe(outcome.scores(split)))
            runs = list(_run_rows(outcome))
            for name in ("size", "lookahead", *_AXES, "seconds"):
                row[name] = float(np.mean([run[name] for run in runs]))
            rows.append(row)
        return rows

    @cached_property
    def comparisons(self) -> list[Row]:
        """Each `variant` set `against` another. Holm's family is all the tests of one split."""
        rows: list[Row] = []
        for other, outcome in combinations(self._finished, 2):
            if outcome.arm.variant == self.plan.baseline:
                other, outcome = outcome, other
            wanted = self.plan.baseline in (None, other.arm.variant)
            if wanted and other.arm.task == outcome.arm.task:
                row = outcome.names | {"against": other.arm.variant}
                for split in SPLITS:
                    test = statistics.compare(outcome.scores(split), other.scores(split))
                    row |= prefixed(split, test | {"p_holm": None})
                rows.append(row)
        for split in SPLITS if rows else ():
            adjusted = statistics.holm([row[f"{split}_p"] for row in rows])
            for row, p in zip(rows, adjusted, strict=True):
                row[f"{split}_p_holm"] = p
        return rows

    @cached_property
    def curves(self) -> list[Row]:
        """The leader's training score over the budget."""
        columns = self.plan.unit, "mean", "low", "high"
        return [
            outcome.names | dict(zip(columns, point, strict=True))
            for outcome in self._finished
            for point in zip(*outcome.curve(self.plan.unit), strict=True)
        ]

    @property
    def _finished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.records]

    def __repr__(self) -> str:
        return f"<Study: {len(self.runs)} runs, {len(self.failures)} failed, in {self.folder}>"


def _run_rows(outcome: Outcome) -> Iterator[Row]:
    for record in outcome.records:
        yield outcome.names | {
            "seed": record["seed"],
            **{split: record[split]["mean"][record["score"]] for split in SPLITS},
            "training_max": record["logbook"]["max"][-1],
            **{name: record[name] for name in ("size", "lookahead", "generations", "evaluations")},
            "episodes": record["total_episodes"],
            "decisions": record["total_decisions"],
            "seconds": round(record["seconds"], 3),
            "policy": run_file(outcome.arm.recipe, record["seed"], ".policy"),
        }
