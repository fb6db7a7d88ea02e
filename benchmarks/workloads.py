"""The jobs that `benchmarks.scaling` times. Each takes one size, and works in the current folder.

They import deap_xai only when called, so that loading it counts as start-up.
"""

import json
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

ONE_WORKER = "--workers 1"
WINNER, LOOKAHEAD, PONG = "zoo:2048-berger2024", "zoo:2048-lookahead", "zoo:pong-delatorre2025"
MOVES = ("up", "right", "down", "left")


class Row(NamedTuple):
    job: Callable[[int], float | None]
    """It returns the number of moves played, if that says more about the job than its size."""
    grows: str = ""
    usual: int = 0
    least: int = 1
    """The size whose time is taken for start-up."""
    power: int = 1
    """2 for a job on all pairs, or one that plays a variant for each part of a policy."""
    first_start: bool = False


def run(line):
    """Run a `deap-xai` command in this process."""
    from deap_xai.cli import main

    sys.argv[1:] = line.split()
    try:
        main()
    except SystemExit as exit_:
        if exit_.code:
            raise


def command(line):
    """A job: `line` with {n} as the size; {rules}, {graph} and the like are policies of it."""

    def job(n):
        writers = {"rules": rules, "other": partial(rules, seed=1), "graph": graph}
        writers |= {"pixels": pixel_graph, "brief_pong": brief_pong}
        files = {name: Path(f"{name}-{n}.policy") for name in writers if f"{{{name}}}" in line}
        for name, file in files.items():
            file.write_text(f"format = 1\n{writers[name](n)}\n")
        run(line.format(n=n, **files))

    return job


def search(line):
    """A job: `deap-xai evolve line`."""
    return command(f"evolve {line} {ONE_WORKER} --out run-{{n}}")


def by_moves(job):
    """A search that is measured by its moves, as its games lengthen when its policies improve."""

    def counted(n):
        job(n)
        return json.loads(Path(f"run-{n}/result.json").read_text())["total_decisions"]

    return counted


def rules(size, seed=0):
    """A 2048 rule list with three tests an entry, so that most entries decide some moves."""
    draw = random.Random(seed)

    def test(name):
        return "{0}({1}) > {0}({2})".format(name, *draw.sample(MOVES, 2))

    entries = [
        f"if {test('merges')} and {test('roughness')} and {test('mass_disorder')}:\n"
        f"    action = {draw.choice(MOVES)}\nel"
        for _ in range(size // 3)
    ]
    return f'task = "2048"\n{"".join(entries)}se:\n    action = down'


def graph(size):
    """A CartPole graph that keeps the pole up: a sum of products, most of them needless."""
    draw, inputs = random.Random(0), ["pole_angle", "pole_velocity", "cart_velocity"]
    lines, terms = ['task = "CartPole-v1"', 'options = {"max_steps": 100}'], inputs[:2]
    for index in range(size // 2):
        lines.append(f"p{index} = multiply({draw.choice(inputs)}, {draw.random() / size:.2g})")
        terms.append(f"p{index}")
    while len(terms) > 1:
        lines.append(f"s{len(terms)} = add({terms[0]}, {terms[1]})")
        terms = [*terms[2:], f"s{len(terms)}"]
    return "\n".join([*lines, f"action = argmax(push_left=0, push_right={terms[0]})"])


def pixel_graph(size):
    """A chain of image filters on 1,000 frames of Pong."""
    lines = ['task = "pong"', 'options = {"max_frames": 1000, "actions": ["noop", "leftfire"]}']
    image = "frame4"
    for index in range(size - 1):
        lines.append(f"i{index} = {('dilate', 'erode')[index % 2]}({image})")
        image = f"i{index}"
    return "\n".join([*lines, f"x = mean_grey({image})", "action = argmax(noop=x, leftfire=0.4)"])


def brief_pong(frames):
    import deap_xai

    return str(deap_xai.load_policy(PONG).with_options(max_frames=frames)).partition("\n")[2]


def resume(generations):
    """Go on with a run of one generation, to `generations`."""
    run(f"evolve {PAPER} --generations 1 {ONE_WORKER} --out run-{generations}")
    run(f"resume run-{generations} --generations {generations}")


def population(sample):
    if not Path("run").exists():
        run(f"evolve {PAPER} --generations 10 --set archive=true {ONE_WORKER} --out run")
    run(f"population run --sample {sample} {ONE_WORKER}")


def study(runs, variants=2):
    folder = f"study-{runs}-{variants}"
    Path("study.toml").write_text(
        'tasks = ["2048"]\nbudget.generations = 5\n'
        'settings = {preset = "paper", held_out_episodes = 100}\n'
        + "".join(f"variants.v{index}.max_size = {100 + index}\n" for index in range(variants))
    )
    run(f"study study.toml --runs {runs} {ONE_WORKER} --out {folder}")


def stock_algorithm(size):
    from deap import algorithms

    import deap_xai

    random.seed(0)
    toolbox = deap_xai.make_toolbox("2048", preset="paper")
    algorithms.eaSimple(toolbox.population(size), toolbox, 0.4, 0.6, 10, verbose=False)


def act(calls):
    import deap_xai

    policy = deap_xai.load_policy(WINNER)
    for _ in range(calls):
        policy.act([[2, 4, 8, 16], [0, 2, 2, 4], [0, 0, 4, 2], [0, 0, 0, 2]])


PAPER = "2048 --preset paper --set report=false"
_FORMULAS = "2048 --generations 2 --set warm_up=0 --set lookahead=0 --set report=false"
_FORMULAS += " --set validation_episodes=0 --set initial=40 --set race=[]"
_CARTPOLE = "CartPole-v1 --set report=false --set validation_episodes=0 --set held_out_episodes=1"
_ATARI = "pong --preset paper --set report=false --set held_out_episodes=1"
_ATARI += " --set options.max_frames=400"
_GENERATIONS = f"{PAPER} --generations {{n}}"
_TINY = "--set initial=4 --set offspring=2 --set elites=2 --set episodes=1 --set max_size=2"
_POPULATION = "--set initial={n} --set offspring={n} --set parents={n} --generations 10"
# As many checkpoints, each as dear beside the search, as a run a hundred times as long would make.
_LONG_RUN = "--set archive=true --set checkpoint_seconds=0.1"


def _played(line, *arguments, **keywords):
    return Row(command(f"{line} {ONE_WORKER}"), *arguments, **keywords)


ROWS = {
    "help": Row(command("--help")),
    "tasks": Row(command("tasks")),
    "zoo": Row(command("zoo")),
    "check": Row(command("check CartPole-v1")),
    "show": Row(command("show {rules}"), "tests", 150, 3),
    "export": Row(command("export {rules}"), "tests", 150, 3),
    "export-graph": Row(command("export {pixels}"), "nodes", 30, 2),
    "evaluate": _played(f"evaluate {WINNER} --episodes {{n}}", "episodes", 1000, 2),
    "evaluate-lookahead": _played(f"evaluate {LOOKAHEAD} --episodes {{n}}", "episodes", 100, 2),
    "evaluate-size": _played("evaluate {rules} --episodes 10000", "tests", 15, 3),
    "evaluate-gym": _played("evaluate zoo:cartpole --episodes {n}", "episodes", 100, 2),
    "evaluate-atari": _played(f"evaluate {PONG} --episodes {{n}}", "episodes", 1),
    "evaluate-nodes": _played("evaluate {pixels} --episodes 3", "nodes", 20, 2),
    "evolve": Row(by_moves(search(_GENERATIONS)), "generations", 50),
    "evolve-archive": Row(by_moves(search(f"{_GENERATIONS} {_LONG_RUN}")), "generations", 50),
    "evolve-long": Row(search(f"{_GENERATIONS} {_TINY}"), "generations", 1000),
    "evolve-population": Row(search(f"{PAPER} {_POPULATION}"), "individuals", 300, 2),
    "evolve-crowd": Row(search(f"{PAPER} {_POPULATION}"), "individuals", 3000, 2),
    "evolve-episodes": Row(search(f"{_FORMULAS} --set episodes={{n}}"), "episodes", 120),
    "evolve-gym": Row(by_moves(search(f"{_CARTPOLE} --set max_decisions={{n}}")), "moves", 100_000),
    "evolve-atari": Row(by_moves(search(f"{_ATARI} --generations {{n}}")), "generations", 2, 0),
    "resume": Row(by_moves(resume), "generations", 20, 2),
    "explain": _played(f"explain {LOOKAHEAD} --episodes {{n}}", "episodes", 5, 2),
    "explain-size": _played("explain {rules} -o page.html", "tests", 15, 3),
    "explain-nodes": _played("explain {graph} --episodes 3", "nodes", 20, 2, power=2),
    "explain-atari": _played("explain {brief_pong} --episodes 1", "frames", 500, 200),
    "gif": Row(command(f"explain {LOOKAHEAD} --replay-steps 1:{{n}} -o a.gif"), "steps", 60),
    "compare": _played(f"compare {WINNER} zoo:2048-rules --episodes {{n}}", "episodes", 50, 2),
    "compare-size": _played("compare {rules} {other} -o page.html", "tests", 15, 6, power=2),
    "simplify": _played("simplify zoo:2048-rules --episodes {n}", "episodes", 200, 2),
    "simplify-size": _played("simplify {rules} --episodes 50", "tests", 60, 3, power=2),
    "simplify-nodes": _played("simplify {graph} --episodes 3", "nodes", 10, 2, power=2),
    "population": Row(population, "policies", 10, 3, power=2),
    "study": Row(study, "runs a variant", 10),
    "study-variants": Row(partial(study, 2), "variants", 3, 2, power=2),
    "eaSimple": Row(stock_algorithm, "individuals", 100, 2),
    "eaSimple-crowd": Row(stock_algorithm, "individuals", 1000, 2),
    "Policy.act": Row(act, "calls", 1000),
    "first-help": Row(command("--help"), first_start=True),
    "first-evolve": Row(search("2048 --preset paper --generations 1"), first_start=True),
    "first-atari": _played(f"evaluate {PONG} --episodes 1", first_start=True),
}
