"""A study's tables as text cells, which the terminal, the page, Markdown and LaTeX all show."""

from collections import defaultdict
from math import floor, log10
from typing import NamedTuple

from deap_xai.study.results import SPLITS, Row, Study

_SPLIT_NAMES = ("training", "held out")


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    labels: int = 2
    """How many of the first columns hold names, and not figures."""


def tables(study: Study) -> list[Table]:
    """Those that have rows."""
    summary = study.summary
    decimals = {task: _decimals(summary, task) for task in {row["task"] for row in summary}}

    def by_split(row: Row, *figures: str) -> list[str]:
        places = decimals[row["task"]]
        return [_estimate(row, f"{split}_{name}", places) for name in figures for split in SPLITS]

    def spreads(row: Row) -> list[str]:
        pairs = ((row[f"{split}_mean"], row[f"{split}_sd"]) for split in SPLITS)
        places = decimals[row["task"]]
        return [" ± ".join(f"{x:.{places}f}" for x in pair if x is not None) for pair in pairs]

    found = [
        Table(
            "Scores: mean ± sd over runs, and the mean's 95% interval",
            ["task", "variant", "runs", *_SPLIT_NAMES, *_headings("mean")],
            [
                [*_names(row), str(row["runs"]), *spreads(row), *by_split(row, "mean")]
                for row in summary
            ],
        ),
        Table(
            "Median and interquartile mean (IQM), with 95% intervals",
            ["task", "variant", *_headings("median", "IQM")],
            [[*_names(row), *by_split(row, "median", "iqm")] for row in summary],
        ),
        Table(
            "Probability of improvement (P), and Mann-Whitney p after Holm's correction",
            ["task", "variant", "against", *_headings("P", "p")],
            [
                [*_names(row), row["against"]]
                + [_estimate(row, f"{split}_improvement", 2) for split in SPLITS]
                + [f"{row[f'{split}_p_holm']:.3g}" for split in SPLITS]
                for row in study.comparisons
            ],
            labels=3,
        ),
        Table(
            "The mean run: its champion, and what it spent in training",
            ["task", "variant", *_SPENT],
            [
                [*_names(row), *(format(row[name], _SPENT[name]) for name in _SPENT)]
                for row in summary
            ],
        ),
        Table("Failed runs", ["task", "variant", "seeds", "error"], _failures(study), labels=4),
    ]
    return [table for table in found if table.rows]


def notes(study: Study) -> list[str]:
    """What a reader must know to interpret the tables."""
    lines, games = [], defaultdict(set)
    for arm, _ in study.outcomes:
        games[arm.task].add(arm.recipe.task.options.model_dump_json())
    for arm, _ in study.outcomes:
        task = arm.recipe.task
        lines.append(f"{task.name}: a run's score is its champion's mean {task.score}.")
        if len(games[arm.task]) > 1:
            lines.append(
                f"{task.name}: the variants differ in task options, so in the game played."
            )
        if caveat := task.caveat():
            lines.append(f"{task.name}, {arm.variant}: {caveat}")
    made_by = {run["versions"]["deap-xai"] for _, runs in study.outcomes for run in runs}
    if len(made_by) > 1:
        lines.append(f"The runs come from several versions of deap-xai: {sorted(made_by)}.")
    return list(dict.fromkeys(lines))


_SPENT = {
    "size": ".1f",
    "lookahead": ".2g",
    "generations": ",.0f",
    "episodes": ",.0f",
    "decisions": ",.0f",
    "seconds": ",.2f",
}


def _decimals(summary: list[Row], task: str) -> int:
    """Enough for four digits of the task's largest mean, and at least one."""
    means = [abs(row[f"{each}_mean"]) for row in summary if row["task"] == task for each in SPLITS]
    return min(6, max(1, 3 - floor(log10(max(means) or 1))))


def _names(row: Row) -> list[str]:
    return [row["task"], row["variant"]]


def _headings(*figures: str) -> list[str]:
    return [f"{split} {figure}" for figure in figures for split in _SPLIT_NAMES]


def _estimate(row: Row, name: str, places: int) -> str:
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    return f"{value:.{places}f}" + (
        "" if low is None else f" [{low:.{places}f}, {high:.{places}f}]"
    )


def _failures(study: Study) -> list[list[str]]:
    seeds: dict[tuple[str, ...], list[str]] = {}
    for row in study.failures:
        error = " ".join(row["error"].split())[:300]
        seeds.setdefault((*_names(row), error), []).append(str(row["seed"]))
    return [
        [
            task,
            variant,
            " ".join(some[:10]) + (f" ({len(some)} in all)" if some[10:] else ""),
            error,
        ]
        for (task, variant, error), some in seeds.items()
    ]
