"""The published policies of De La Torre et al. (2025): their scores, and Figures 2 and 3.

Each plays seeds 1 to 100 as in the paper, and again with sticky actions.
"""

import argparse
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from matplotlib.figure import Figure

import deap_xai
from deap_xai.cli.output import table
from deap_xai.explain.saliency import Probe, occlusion, rise

# The paper's mean, sd and best score, and the frame that it perturbs, counted from 0.
PUBLISHED = {
    "pong": ("0.84 ± 21.1", 21, 3),
    "freeway": ("22.5 ± 1.6", 26, 2),
    "bowling": ("172.2 ± 37.4", 223, 3),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("runs/mage-policies"))
parser.add_argument("--sticky", type=float, nargs="*", default=[0, 0.25], help="those to score")
parser.add_argument("--episodes", type=int, default=100)
parser.add_argument("--workers", type=int)
parser.add_argument("--quick", action="store_true", help="two short episodes")
arguments = parser.parse_args()
episodes, frames, samples = (2, 800, 50) if arguments.quick else (arguments.episodes, 36_000, 2000)
arguments.out.mkdir(parents=True, exist_ok=True)

rows = []
figure = Figure(figsize=(9, 6.6), layout="constrained")
panels = figure.subplots(3, 3, height_ratios=(63, 64, 27))
for (game, (published, best, frame)), row in zip(PUBLISHED.items(), panels, strict=True):
    policy = deap_xai.load_policy(f"zoo:{game}-delatorre2025").with_options(max_frames=frames)
    for sticky in arguments.sticky:
        played = deap_xai.evaluate(
            policy, episodes, options={"sticky": sticky}, workers=arguments.workers
        )
        scores = [episode["return"] for episode in played["episodes"]]
        ours = (
            f"{fmean(scores):.2f} ± {stdev(scores):.2f}",
            max(scores),
            played["distinct_episodes"],
        )
        rows.append([game, sticky, *((None, None) if sticky else (published, best)), *ours])

    # A map is blank where no patch changes the decision, so show the most telling of some states.
    states = policy.task.trace(policy.program, 1).states[50:200]
    probes = [
        Probe(policy, state, frame=frame) for state in states[:: 75 if arguments.quick else 5]
    ]
    probe = max(probes, key=lambda each: np.count_nonzero(occlusion(each)))
    maps = {"RISE": rise(probe, samples=samples), "occlusion": occlusion(probe)}
    for axes in row:
        axes.imshow(probe.image, cmap="gray")
        axes.set_axis_off()
    row[0].set_title(f"{game}, frame {frame + 1}: {policy.task.actions[probe.action]}")
    for axes, (method, saliency) in zip(row[1:], maps.items(), strict=True):
        axes.imshow(saliency, cmap="inferno", alpha=0.6)
        axes.set_title(method)

figure.savefig(arguments.out / "saliency.png", dpi=80)
print(table(["game", "sticky", "paper", "best", "ours", "best", "distinct games"], rows))
