"""Score a policy on fresh episodes, and record it in the zoo.

python scripts/add_to_zoo.py NAME RUN_FOLDER --command "deap-xai evolve ..."
python scripts/add_to_zoo.py NAME FILE.policy --origin "Authors (year)" --published 22.5
"""

import argparse
import json
from pathlib import Path

import deap_xai
from deap_xai.tasks.policy import ZOO

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name")
parser.add_argument("policy", help="a run folder, or a published policy that is in the zoo folder")
parser.add_argument("--command", help="the command that evolved it")
parser.add_argument("--origin", default="evolved")
parser.add_argument("--published", type=float, help="the mean score that its authors give")
parser.add_argument("--episodes", type=int)
parser.add_argument("--seed", type=int, default=1_000_001, help="past those that a run reports on")
parser.add_argument("--workers", type=int)
parser.add_argument("--sticky", type=float, help="on Atari, in place of the run's")
parser.add_argument("--after", help="the run that it started from, whose compute is added")
arguments = parser.parse_args()

policy = deap_xai.load_policy(arguments.policy)
if arguments.sticky is not None:
    policy = policy.with_options(sticky=arguments.sticky)
scored = deap_xai.evaluate(
    policy, arguments.episodes, seed=arguments.seed, workers=arguments.workers
)
entry = {key: scored[key] for key in ("task", "size", "lookahead", "score")}
entry |= {
    "held_out": {key: scored[key] for key in ("mean", "interval", "distinct_episodes")},
    "protocol": {
        "options": scored["options"],
        "episodes": len(scored["episodes"]),
        "first_seed": arguments.seed,
    },
    "origin": arguments.origin,
    "published": arguments.published,
    "command": arguments.command,
    "training": None,
    "compute": None,
}
if arguments.command:
    folders = filter(None, [arguments.policy, arguments.after])
    runs = [json.loads(Path(folder, "result.json").read_text()) for folder in folders]
    entry["training"] = runs[0]["training"]
    entry["compute"] = {
        key: round(sum(run[key] for run in runs))
        for key in ("generations", "evaluations", "total_episodes", "total_decisions", "seconds")
    }
    policy.save(ZOO / f"{arguments.name}.policy")
record = json.dumps({"name": arguments.name} | entry, indent=2)
(ZOO / f"{arguments.name}.json").write_text(record + "\n")
print(record)
