"""What a rule list and our episode loop add to a Gymnasium step, on one core.

python -m benchmarks.gym_overhead
"""

import gymnasium

import deap_xai
from benchmarks.timing import timed

SEEDS = range(1, 41)


def microseconds(job, steps):
    """The quickest of five tries, as the others only add the machine's noise."""
    return min(timed(job)[1] for _ in range(5)) / steps * 1e6


def compare(name):
    policy = deap_xai.load_policy(f"zoo:{name}")
    task, program = policy.task, policy.program
    traces = [task.trace(program, seed) for seed in SEEDS]
    env, steps = gymnasium.make(task.name), sum(len(trace.actions) for trace in traces)

    def replay():
        for trace in traces:
            env.reset(seed=trace.seed)
            for action in trace.actions:
                env.step(action)

    bare, ours = microseconds(replay, steps), microseconds(lambda: task.play(program, SEEDS), steps)
    print(f"{task.name}: bare {bare:.1f} µs a step, with the policy {ours:.1f}: {ours - bare:+.1f}")


for name in ("cartpole", "mountaincar", "acrobot", "lunarlander"):
    compare(name)
