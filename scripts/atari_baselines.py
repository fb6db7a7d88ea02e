"""Random play and the best constant action, on the held-out episodes of the stock Atari stack.

python scripts/atari_baselines.py boxing asterix
"""

import argparse
import random
from statistics import fmean

from deap_xai.core.scores import interval
from deap_xai.core.seeds import held_out_seeds, validation_seeds
from deap_xai.tasks.atari.protocol import action_names
from deap_xai.tasks.atari.task import Atari

SCREENING_EPISODES = 2


def returns(env, actions, seeds):
    """Each episode's return when every move is drawn from `actions`."""
    found = []
    for seed in seeds:
        env.reset(seed=seed)
        generator, total, over = random.Random(seed), 0.0, False
        while not over:
            _, reward, ended, capped, _ = env.step(generator.choice(actions))
            total, over = total + reward, ended or capped
        found.append(total)
    return found


def described(values):
    return f"{fmean(values):.1f} ± {interval(values)[1] - fmean(values):.1f}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="+")
parser.add_argument("--episodes", type=int, default=30)
arguments = parser.parse_args()

seeds, screening = held_out_seeds(arguments.episodes), validation_seeds(SCREENING_EPISODES)
for game in arguments.games:
    env, names = Atari(game).make_env(), action_names(game)
    actions = range(len(names))
    best = max(actions, key=lambda action: fmean(returns(env, [action], screening)))
    by_chance, steady = returns(env, actions, seeds), returns(env, [best], seeds)
    print(f"{game}: random {described(by_chance)}; {names[best]} {described(steady)}", flush=True)
