"""A study as one page: its tables, its learning curves and each variant's typical policy."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from deap_xai.report.page import inline_plot, render
from deap_xai.study.results import SPLITS, Outcome, Study
from deap_xai.study.tables import notes, tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZE = (5.6, 3.4)


def study_page(study: Study) -> str:
    finished: dict[str, list[Outcome]] = {outcome.arm.task: [] for outcome in study.outcomes}
    for outcome in study.outcomes:
        finished[outcome.arm.task] += [outcome] if outcome.records else []
    tasks = {task: outcomes and _parts(study, outcomes) for task, outcomes in finished.items()}
    return render("study.html", study=study, tables=tables(study), notes=notes(study), tasks=tasks)


def _parts(study: Study, outcomes: list[Outcome]) -> dict[str, Any]:
    return {
        "curves": inline_plot(partial(_draw_curves, study.plan.unit, outcomes), _SIZE),
        "runs": inline_plot(partial(_draw_runs, outcomes), _SIZE),
        "typical": {
            each.arm.variant: each.records[
                np.argsort(each.scores("held_out"))[len(each.records) // 2]
            ]
            for each in outcomes
        },
    }


def _draw_curves(unit: str, outcomes: list[Outcome], axes: "Axes") -> None:
    for outcome in outcomes:
        spent, mean, low, high = outcome.curve(unit)
        (line,) = axes.plot(spent, mean, marker="o" if len(spent) == 1 else "")
        axes.fill_between(spent, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    # Given outright, as matplotlib would leave out a label that starts with an underscore.
    axes.legend(list(axes.lines), [each.arm.variant for each in outcomes])
    axes.locator_params("x", integer=True)
    axes.set(xlabel=unit, ylabel=outcomes[0].arm.recipe.task.score.replace("_", " "))


def _draw_runs(outcomes: list[Outcome], axes: "Axes") -> None:
    for outcome in outcomes:
        axes.plot(*map(outcome.scores, SPLITS), "o", markersize=4, alpha=0.6, markeredgewidth=0)
    axes.autoscale_view()
    axes.autoscale(False)
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    axes.set(xlabel="training (on the grey line, it equals held out)", ylabel="held out")
