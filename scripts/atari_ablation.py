"""What each part of the default Atari search adds.

python scripts/atari_ablation.py rounds RUN_FOLDER...   # reads finished runs
python scripts/atari_ablation.py lessons pong           # one pupil, with a part taken away
python scripts/atari_ablation.py climbs bowling         # climbs alone, with a part taken away
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

import deap_xai
from deap_xai.core.seeds import held_out_seeds
from deap_xai.search.folder import RunFolder
from deap_xai.search.objects import critic, features, lessons, operators
from deap_xai.search.objects.formulas import to_graph
from deap_xai.search.objects.schedule import CLIMB, COURSE, Round
from deap_xai.search.presets import build_toolbox, configure

LESSONS, EPISODES, FRAMES = 3, 6, 16_000


def never_proposing(word):
    """Terms whose text has `word` are drawn again."""
    draw = features.Features.term

    def term(self):
        return next(each for each in iter(lambda: draw(self), None) if word not in str(each))

    return patch.object(features.Features, "term", term)


LESSON_PARTS = {
    "nothing": nullcontext(),
    "critic": patch.multiple(
        critic.Critic, __call__=lambda _, seen: np.zeros(len(seen)), fit=lambda *_: None
    ),
    "blunting": patch.object(lessons._Classroom, "_blunt", lambda _: None),
    **{word: never_proposing(word) for word in ("nearest", "count", "speed", "passes", "last_")},
}
MUTATORS = ("gate", "weight", "bound")
CLIMB_PARTS = {
    "nothing": {},
    "objects": {"objects": False},
    "player": {"player": [1, 84, 1, 84, 0, 255]},
    "racing": {"race": []},
    "tapping": {},
    **{name: {f"mutators.{name}": 0} for name in MUTATORS},
}


def held_out(task, graph):
    played = task.with_options(max_frames=FRAMES).play(graph, held_out_seeds(EPISODES))
    return fmean(played.measures["return"])


def taught(game, part, seed):
    task, settings = configure({"task": game})
    terms = build_toolbox(task, settings).terms
    searched = task.with_options(max_frames=settings.trial_frames).for_search()
    pupil = lessons.Pupil(to_graph({}, terms.schema))
    with LESSON_PARTS[part]:
        for number in range(LESSONS):
            job = pupil, seed * LESSONS + number
            pupil = lessons.teach(terms, searched, settings.lesson_decisions, job).pupil
    return held_out(task, pupil.graph)


def climbed(game, part, seed):
    settings = {"seed": seed, "max_decisions": arguments.decisions, "workers": 1}
    settings |= {"validation_episodes": 0, "held_out_episodes": 1}
    settings |= {} if part == "objects" else {"lesson_decisions": 0}
    with patch.object(operators, "_TAPPING", 0) if part == "tapping" else nullcontext():
        policy = deap_xai.evolve(game, **settings | CLIMB_PARTS[part]).policy
    return held_out(policy.task, policy.program)


def best_trials(folder):
    """The best trial score among the rounds that a lesser search would have had."""
    saved = RunFolder(Path(folder)).read_checkpoint()
    scores = [fmean(each["episodes"]["measures"]["return"]) for each in saved["winners"]]
    rounds = list(zip((Round(*each) for each in saved["notes"]["rounds"]), scores, strict=False))
    kept = {
        "first climb": scores[:1],
        "restarts": [score for each, score in rounds if each.kind == CLIMB and not each.level],
        "and longer episodes": [score for each, score in rounds if each.kind == CLIMB],
        "courses alone": [score for each, score in rounds if each.kind == COURSE],
    }
    return {name: max(found, default=None) for name, found in kept.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("what", choices=["rounds", "lessons", "climbs"])
parser.add_argument("names", nargs="+", help="run folders, or games")
parser.add_argument("--without", nargs="+", help="the parts to take away; by default, each")
parser.add_argument("--seeds", type=int, default=2)
parser.add_argument("--decisions", type=int, default=1_500_000, help="the climbs' budget")
arguments = parser.parse_args()

for name in arguments.names:
    if arguments.what == "rounds":
        print(name, best_trials(name))
        continue
    search, parts = (
        (taught, LESSON_PARTS) if arguments.what == "lessons" else (climbed, CLIMB_PARTS)
    )
    for part in arguments.without or parts:
        scores = [round(search(name, part, seed), 1) for seed in range(arguments.seeds)]
        print(f"{name} without {part}: {scores}", flush=True)
