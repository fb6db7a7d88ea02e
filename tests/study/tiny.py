"""A study of runs that take a few hundredths of a second."""

import csv

SETTINGS = {
    "preset": "paper",
    "generations": 3,
    "initial": 12,
    "offspring": 8,
    "elites": 4,
    "held_out_episodes": 10,
}
VARIANTS = {"plain": {}, "aligned": {"align": True}}


def tiny(**changes):
    return {"tasks": ["2048"], "runs": 3, "settings": SETTINGS, "variants": VARIANTS} | changes


def scores(folder):
    """The rows of runs.csv, without their timings."""
    with (folder / "runs.csv").open(newline="", encoding="utf-8") as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]
