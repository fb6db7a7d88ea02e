"""Figure 7 of Paul et al. (2026): do a policy's metrics explain its performance?

The paper finds that weighted first-action agreement and move entropy explain over 80% of the
variance. It does not say which policies it sampled, so three readings are tried.
"""

import argparse
import random
from pathlib import Path

import deap_xai
from deap_xai.cli.output import table
from deap_xai.core.source import Source

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("runs/figure7"))
parser.add_argument("--quick", action="store_true", help="a few tiny runs")
arguments = parser.parse_args()
runs, generations, sample, episodes = (2, 3, 8, 5) if arguments.quick else (5, 333, 100, 50)
arguments.out.mkdir(parents=True, exist_ok=True)

results = [
    deap_xai.evolve(
        "2048", preset="paper", seed=seed, generations=generations, archive=True, workers=1
    )
    for seed in range(runs)
]
task, generator = results[0].policy.task, random.Random(0)


def drawn(entries):
    texts = list(dict.fromkeys(entry["program"] for entry in entries))
    chosen = generator.sample(texts, min(sample, len(texts)))
    return [deap_xai.Policy(task, task.read(Source.parse(text))) for text in chosen]


def scored(result):
    return [entry for generation in result.last.archive for entry in generation]


def leaders(result):
    return [
        max(generation, key=lambda entry: entry["training"]) for generation in result.last.archive
    ]


samples = {f"run {seed}": drawn(scored(result)) for seed, result in enumerate(results)}
samples["all runs"] = drawn(entry for result in results for entry in scored(result))
samples["best children"] = drawn(entry for result in results for entry in leaders(result))

rows = []
for name, policies in samples.items():
    found = deap_xai.analyse_population(
        policies,
        episodes,
        distances=("nted", "move_disagreement"),
        plot=arguments.out / "figure7.png" if name == "all runs" else None,
        workers=1,
    )
    related = found["metrics"] | found["distances"]
    shown = ("weighted_first_action_agreement", "move_entropy", "nted", "move_disagreement")
    figures = [found["regression"]["r_squared"], *(related[each]["pearson"] for each in shown)]
    rows.append([name, *(figure and round(figure, 2) for figure in figures)])
print(table(["policies", "R²", "r agreement", "r entropy", "r NTED", "r move disagreement"], rows))
