"""Promises that cut across the layers: repeatability, travel between processes, and caches."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from math import nan

import numpy as np
import pytest

import deap_xai
from deap_xai import Policy, evolve, make_task
from deap_xai.mage import Function, Graph, Image, parse_graph, random_graph
from deap_xai.search.scoring import Player
from tests.rule_samples import grown
from tests.search.test_run import PAPER, outcome
from tests.study.tiny import tiny

SESSION = """
import deap_xai

def main():
    @deap_xai.graph_function
    def cubed(value: float) -> float:
        return value**3

    @deap_xai.observation_property("CartPole-v1")
    def lean(observation):
        return observation[2] + observation[3]

    result = deap_xai.evolve(
        "CartPole-v1", policy="mage", functions=["cubed", "add"], columns=8, generations=3,
        initial=10, offspring=6, episodes=3, race=[], validation_episodes=3, held_out_episodes=3,
        options={"max_steps": 30}, workers=WORKERS,
    )
    print(result.last.records, result.policy, *result.last.population)

main()
"""


def python(code):
    """Run code that has no file, as a notebook's has none."""
    done = subprocess.run([sys.executable, "-"], input=code, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_sessions_own_functions_give_one_result_on_any_workers_and_hash_seed(monkeypatch):
    printed = []
    for workers in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", workers)
        printed.append(python(SESSION.replace("WORKERS", workers)))
    assert printed[0] == printed[1] and "cubed(" in printed[0] and "lean" in printed[0]


def test_a_saved_policy_acts_in_a_fresh_interpreter(tmp_path):
    policy, file = deap_xai.load_policy("zoo:mountaincar"), tmp_path / "saved.policy"
    policy.save(file)
    trace = policy.task.trace(policy.program, 1)
    states = [state.tolist() for state in trace.states]
    code = f"import deap_xai\nprint(list(map(deap_xai.load_policy({str(file)!r}).act, {states})))"
    assert python(code).strip() == str(trace.actions)


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_runs_in_two_threads_each_equal_their_solo_run(restless_threads):
    def run(seed):
        return outcome(evolve("2048", generations=25, seed=seed, **PAPER))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, [0, 1])) == [run(0), run(1)]


def test_a_map_over_threads_gives_the_serial_scores(restless_threads):
    random.seed(0)
    toolbox = deap_xai.make_toolbox("MountainCar-v0", episodes=4)
    population = toolbox.population(12)
    with ThreadPoolExecutor(4) as threads:
        threaded = [scores.episodes for scores in threads.map(toolbox.evaluate, population)]
    assert threaded == [toolbox.evaluate(each).episodes for each in population]


def test_no_job_moves_the_callers_random_state(tmp_path):
    random.seed(3)
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    policy, few = "zoo:2048-berger2024", {"episodes": 3, "workers": 1}
    deap_xai.evaluate(policy, **few)
    deap_xai.compare(policy, "zoo:2048-rules", **few)
    deap_xai.simplify(policy, **few)
    deap_xai.write_report(policy, tmp_path / "page.html", **few)
    deap_xai.run_study(out=tmp_path / "study", workers=1, **tiny(runs=1))
    after = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    assert after == before


def test_without_sticky_actions_atari_has_thirty_episodes():
    policy = deap_xai.load_policy("zoo:pong-delatorre2025").with_options(max_frames=120)
    assert 10 < deap_xai.evaluate(policy, 31, workers=1)["distinct_episodes"] <= 30


def test_other_inactive_genes_cost_no_episodes_but_another_seed_does():
    random.seed(0)
    task, jobs = make_task("CartPole-v1", max_steps=20), []
    graph = random_graph(task.schema)
    twin = Graph.from_nodes(task.schema, graph.nodes, graph.outputs)
    assert twin.dump() != graph.dump()

    def counting(function, items):
        jobs.extend(seed for _, seeds in items for seed in seeds)
        return map(function, items)

    player = Player(task, counting, counters=False)
    assert player.play([graph], [1, 2]) == player.play([twin], [1, 2])
    player.play([deepcopy(twin)], [2, 3])
    assert jobs == [1, 2, 3]


def test_another_game_cap_or_primitive_misses_the_atari_caches():
    def lit(level):
        def probe(image: Image) -> float:
            return level

        return Function.of(probe)

    seen = []
    for game, frames, level in [
        ("pong", 300, 0),
        ("pong", 300, 2),
        ("pong", 400, 2),
        ("freeway", 400, 2),
    ]:
        task = make_task(game, sticky=0.0, max_frames=frames)
        schema = task.schema.replace(functions=[*task.schema.functions.values(), lit(level)])
        text = "action = argmax({}=1, {}=probe(frame4), {}=0)".format(*task.actions)
        graph = parse_graph(text, schema)
        seen.append(task.for_search(None).play(graph, [1], counters=True))
        assert seen[-1] == task.play(graph, [1], counters=True)
    assert len({each.fingerprints[0] for each in seen}) == 4


@pytest.mark.parametrize("seed", range(10))
def test_exported_rules_agree_on_states_with_nan(seed):
    task, scope = make_task("CartPole-v1"), {}
    policy = Policy(task, grown(task, seed, constants=True, sums=True))
    exec(deap_xai.export(policy), scope)
    states = np.random.default_rng(seed).choice([nan, np.inf, -0.3, 0.0, 0.2], (60, 4))
    assert list(map(scope["act"], states)) == list(map(policy.act, states))
