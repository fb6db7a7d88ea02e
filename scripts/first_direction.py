"""The first-direction study of Paul et al. (2026), with other readings of it as further arms.

The paper's figure is the highest mean training score in the last generation. It gives
927.1 ± 112.0 without the mutator and 1021.3 ± 123.3 with it (p = 2.89e-4).
"""

import argparse
from pathlib import Path
from statistics import fmean, stdev

from deap import base

import deap_xai
from deap_xai import rules
from deap_xai.cli.output import table
from deap_xai.study.statistics import compare, holm


def as_a_second_step(task):
    """The mutator follows each of the five others, instead of being a sixth choice."""
    mix = deap_xai.make_toolbox(task, preset="paper").mutate.func

    def mutate(individual):
        return rules.first_direction(*mix(individual), mix.space)

    toolbox = base.Toolbox()
    toolbox.register("mutate", mutate)
    return toolbox


FURTHER = {
    "second_step": {"toolbox": as_a_second_step},
    "align": {"align": True},
    "entropy_guided": {"mutators.entropy_guided": 1},
    "adaptive_rates": {"mutators.first_direction": 1, "adaptive_rates": True},
    "subtree_crossover": {"crossovers": {"field": 0, "subtree": 1}},
    "illegal_moves_skipped": {"options.illegal_move": "skip"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("runs/first-direction"))
parser.add_argument("--further", nargs="+", choices=FURTHER, default=list(FURTHER))
parser.add_argument("--further-runs", type=int, default=20, help="runs of each further arm")
parser.add_argument("--workers", type=int)
parser.add_argument("--quick", action="store_true", help="a few tiny runs")
arguments = parser.parse_args()

quick = {"runs": 3, "settings": {"preset": "paper", "generations": 2, "held_out_episodes": 20}}
common = {"workers": arguments.workers} | (quick if arguments.quick else {})
file = Path(__file__).with_suffix(".toml")
main = deap_xai.run_study(file, out=arguments.out, **common)
further = deap_xai.run_study(
    file,
    out=arguments.out / "further",
    variants={name: FURTHER[name] for name in arguments.further},
    **{"runs": arguments.further_runs} | common,
)

arms = {}
for row in main.runs + further.runs:
    arms.setdefault(row["variant"], []).append(row)
columns = [list(arms), [len(rows) for rows in arms.values()]]
for measure in ("training_max", "held_out"):
    baseline, *others = scores = [[row[measure] for row in rows] for rows in arms.values()]
    planned, *explored = (compare(each, baseline)["p"] for each in others)
    columns.append([f"{fmean(each):.1f} ± {stdev(each):.1f}" for each in scores])
    columns.append(["", *(f"{p:.2g}" for p in (planned, *holm(explored)))])
print(table(["arm", "runs", "paper's figure", "p", "held out", "p"], zip(*columns, strict=True)))
print("p: Mann-Whitney against the baseline, with Holm's correction among the further arms.")
