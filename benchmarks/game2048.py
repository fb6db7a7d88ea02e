"""The 2048 kernel and the paper's search against plain Python, on one core.

python -m benchmarks.game2048
"""

import random
from itertools import chain

import deap_xai
from benchmarks.timing import timed
from deap_xai.core.source import Source
from tests import plain_2048


def plain_speed(policies, games):
    moves, seconds = timed(
        lambda: sum(plain_2048.play(each, seed)[1] for each in policies for seed in range(games))
    )
    return moves / seconds


winner = deap_xai.load_policy("zoo:2048-berger2024")
winner.task.play(winner.program, [0])
played, seconds = timed(winner.task.play, winner.program, range(50_000))
kernel, plain = sum(played.measures["steps"]) / seconds, plain_speed([winner.program], 100)
print(f"2024 winner: kernel {kernel:,.0f} moves/s, plain {plain:,.0f}: {kernel / plain:.0f} times")

for seed in range(3):
    search = {"preset": "paper", "seed": seed, "workers": 1, "held_out_episodes": 1}
    result, seconds = timed(deap_xai.evolve, "2048", **search)
    # The plain version's speed is taken on a sample of the very policies that the run scored.
    scored = list(chain(*deap_xai.evolve("2048", archive=True, **search).last.archive))
    sample = [
        winner.task.read(Source.parse(each["program"]))
        for each in random.Random(0).sample(scored, 300)
    ]
    spent = result.last.spent
    plain_seconds = spent.decisions / plain_speed(sample, 1)
    print(
        f"paper run {seed}: {spent.evaluations:,} evaluations in {seconds:.2f} s; plain Python "
        f"would play its games in {plain_seconds:.0f} s: {plain_seconds / seconds:.0f} times"
    )
