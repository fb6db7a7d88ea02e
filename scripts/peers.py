"""Our two genomes against DEAP's tree GP and pytpg: environment steps to each task's threshold.

Every method gets the same budget of steps. After each generation, its best policy in training
plays up to 100 held-out episodes, which are not counted and which the search never sees. A run
ends when the mean of all 100 meets Gymnasium's reward threshold.
Finished runs are kept in --out, and are not repeated.
"""

import argparse
import json
import math
import operator
import random
from functools import partial
from pathlib import Path
from statistics import fmean, median

import gymnasium
import numpy as np
from deap import algorithms, base, creator, gp, tools
from pytpg import evolution
from pytpg.evaluation import SequentialEvaluator
from pytpg.runtime import GraphRuntime

import deap_xai
from deap_xai.cli.output import table
from deap_xai.core.scores import standard_error
from deap_xai.core.seeds import held_out_seeds, training_seeds

BUDGETS = {
    "CartPole-v1": 300_000,
    "MountainCar-v0": 600_000,
    "Acrobot-v1": 600_000,
    "LunarLander-v3": 600_000,
}
PEER_EPISODES = 3  # As in pytpg's CartPole example. DEAP's examples have no episodes.
CONSTANT = partial(random.uniform, -1, 1)


class Finished(Exception):
    pass


class Referee:
    """Counts every training step of an environment, whoever takes it, and ends the search."""

    def __init__(self, name, budget, episodes):
        self.threshold = gymnasium.spec(name).reward_threshold
        self.budget, self.seeds = budget, held_out_seeds(episodes)
        self.steps, self.counting, self.failed = 0, True, set()
        self.result = {"steps": None, "held_out": None}
        self.play = None

    def count(self):
        self.steps += self.counting
        if self.counting and self.steps > self.budget:
            raise Finished

    def see(self, text, play):
        """A generation's best policy. `play(seeds)` gives its returns."""
        self.play = play
        if text not in self.failed:
            self.failed.add(text)
            self.counting, returns = False, []
            for start in range(0, len(self.seeds), 10):
                returns += play(self.seeds[start : start + 10])
                if fmean(returns) + 3 * standard_error(returns) < self.threshold:
                    break
            self.counting = True
            if fmean(returns) >= self.threshold:
                self.result = {"steps": self.steps, "held_out": fmean(returns)}
                raise Finished

    def judge(self, search):
        step = gymnasium.wrappers.TimeLimit.step

        def counted(env, action):
            self.count()
            return step(env, action)

        gymnasium.wrappers.TimeLimit.step = counted
        try:
            search(self)
        except (Finished, deap_xai.UserError) as error:  # A task wraps its environment's errors.
            if not isinstance(error.__cause__ or error, Finished):
                raise
        finally:
            gymnasium.wrappers.TimeLimit.step = step
        if self.result["steps"] is None and self.play:
            self.result["held_out"] = fmean(self.play(self.seeds))
        return self.result


def returns_of(env, act, seeds):
    returns = []
    for seed in seeds:
        observation, total, over = env.reset(seed=seed)[0], 0.0, False
        while not over:
            observation, reward, ended, capped, _ = env.step(act(observation.tolist()))
            total, over = total + float(reward), ended or capped
        returns.append(total)
    return returns


def ours(genome, name, seed, referee):
    """The `default` preset, as it is."""
    task = deap_xai.make_task(name)

    def observer(generation):
        leader = generation.leader
        referee.see(str(leader), lambda seeds: task.play(leader, seeds).measures["return"])

    deap_xai.evolve(name, policy=genome, seed=seed, workers=1, minutes=600, observer=observer)


creator.create("PeerFitness", base.Fitness, weights=(1.0,))
creator.create("Trees", list, fitness=creator.PeerFitness)


def deap_gp(name, seed, referee):
    """The settings of DEAP's symbolic regression example, with a tree for each action."""
    env, seeds = gymnasium.make(name), training_seeds(seed, PEER_EPISODES)
    primitives = gp.PrimitiveSet("main", env.observation_space.shape[0])
    for function in (operator.add, operator.sub, operator.mul):
        primitives.addPrimitive(function, 2)
    primitives.addPrimitive(lambda a, b: a / b if b else 1.0, 2, "div")
    primitives.addPrimitive(operator.neg, 1)
    for function in (math.cos, math.sin):
        primitives.addPrimitive(
            lambda x, f=function: f(x) if math.isfinite(x) else 0.0, 1, function.__name__
        )
    primitives.addEphemeralConstant("constant", CONSTANT)
    limited = gp.staticLimit(operator.attrgetter("height"), 17)
    subtree = partial(gp.genFull, min_=0, max_=2)

    def play(trees, seeds):
        scorers = [gp.compile(tree, primitives) for tree in trees]
        return returns_of(env, lambda seen: int(np.argmax([f(*seen) for f in scorers])), seeds)

    def mate(first, second):
        at = random.randrange(len(first))
        first[at], second[at] = limited(gp.cxOnePoint)(first[at], second[at])
        return first, second

    def mutate(trees):
        at = random.randrange(len(trees))
        (trees[at],) = limited(gp.mutUniform)(trees[at], expr=subtree, pset=primitives)
        return (trees,)

    def tree():
        return gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 2))

    toolbox, hall = base.Toolbox(), tools.HallOfFame(1)
    toolbox.register("evaluate", lambda trees: (fmean(play(trees, seeds)),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    random.seed(seed)
    population = [tools.initRepeat(creator.Trees, tree, env.action_space.n) for _ in range(300)]
    for generations in (0, *[1] * 10_000):
        algorithms.eaSimple(population, toolbox, 0.5, 0.1, generations, None, hall, verbose=False)
        # Among equals on three episodes, a later policy gets its chance too.
        best = tools.selBest([*population, *hall], 1)[0]
        referee.see(str(list(map(str, best))), partial(play, best))


def tpg(name, seed, referee):
    """The settings of pytpg's CartPole example, with the library's default population of 32."""
    env, seeds = gymnasium.make(name), training_seeds(seed, PEER_EPISODES)
    inputs, rng = env.observation_space.shape[0], evolution.create_rng(seed)
    genome = evolution.GenomeConfig(inputs, register_count=4, n_actions=int(env.action_space.n))
    initializer = evolution.GraphInitializer(
        evolution.InitializationConfig(genome, learners_per_team=3, program_length=4)
    )
    reproducer = evolution.Reproducer(
        evolution.TournamentSelection(3),
        evolution.default_mutation(initializer.factory),
        evolution.ReproductionConfig(elite_count=1, mutation_steps=2),
    )
    runtime = GraphRuntime(initializer.factory.runtime_config, validate_before_execution=False)

    def play(graph, seeds):
        return returns_of(env, lambda seen: int(runtime.act(graph, tuple(seen))), seeds)

    population = evolution.PopulationInitializer(initializer).initialize(rng)
    while True:
        scored = SequentialEvaluator().evaluate(population, lambda graph: fmean(play(graph, seeds)))
        referee.see(repr(scored.best.graph), partial(play, scored.best.graph))
        population = reproducer.reproduce(scored, rng).population


METHODS = {
    "rules": partial(ours, "rules"),
    "mage": partial(ours, "mage"),
    "deap_gp": deap_gp,
    "pytpg": tpg,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("runs/peers"))
parser.add_argument("--tasks", nargs="+", choices=BUDGETS, default=list(BUDGETS))
parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--steps", type=int, help="one budget for every task")
parser.add_argument("--quick", action="store_true", help="one short run on CartPole")
arguments = parser.parse_args()
episodes = 100
if arguments.quick:
    arguments.tasks, arguments.runs, arguments.steps, episodes = ["CartPole-v1"], 1, 40_000, 5
arguments.out.mkdir(parents=True, exist_ok=True)

rows = []
for name in arguments.tasks:
    budget = arguments.steps or BUDGETS[name]
    for method in arguments.methods:
        results = []
        for seed in range(arguments.runs):
            path = arguments.out / f"{name}-{method}-{budget}-{episodes}-{seed}.json"
            if not path.exists():
                referee = Referee(name, budget, episodes)
                path.write_text(json.dumps(referee.judge(partial(METHODS[method], name, seed))))
            results.append(json.loads(path.read_text()))
        steps = [each["steps"] or math.inf for each in results]
        shown = [
            "-" if each == math.inf else f"{each / 1000:.0f}k" for each in (median(steps), *steps)
        ]
        scores = [
            "-" if each["held_out"] is None else f"{each['held_out']:.0f}" for each in results
        ]
        rows.append([name, budget, method, shown[0], " ".join(shown[1:]), " ".join(scores)])
print(table(["task", "budget", "method", "median steps", "each run", "held-out return"], rows))
