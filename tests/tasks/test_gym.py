import random

import gymnasium
import numpy as np
import pytest

import deap_xai
from deap_xai import Policy, UserError, check_task, evolve, make_task
from deap_xai.core.source import Source
from deap_xai.explain.simplification import simplified
from deap_xai.mage import random_graph
from deap_xai.rules.model import Flag
from deap_xai.tasks.gym.spec import PROPERTIES
from tests.plain_2048 import OPERATORS
from tests.rule_samples import grown
from tests.tasks.gym_envs import Corridor, Spot

QUICK = {"workers": 1, "initial": 60, "offspring": 30, "episodes": 6, "race": [2]}
QUICK |= {"fresh_seeds": 2, "validation_episodes": 10, "held_out_episodes": 10}
TINY = QUICK | {"initial": 3, "report": False}


@pytest.fixture(autouse=True)
def registered():
    gymnasium.register("Corridor-v0", Corridor)
    gymnasium.register("Spot-v0", Spot, max_episode_steps=10)
    yield
    del gymnasium.registry["Corridor-v0"], gymnasium.registry["Spot-v0"]
    PROPERTIES.clear()


def exported_returns(policy, seeds):
    scope, returns = {}, []
    exec(deap_xai.export(policy), scope)
    env = scope["make_env"]()
    for seed in seeds:
        (observation, _), total, over = env.reset(seed=seed), 0.0, False
        while not over:
            action = scope["act"](observation)
            assert env.action_space.contains(action)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, over = total + float(reward), terminated or truncated
        returns.append(total)
    return returns


def test_a_rule_list_scores_as_the_same_rule_on_the_stock_environment():
    policy = Policy.parse(
        'format = 1\ntask = "cartpole"\n'
        "if 2.1 * pole_angle + pole_velocity > 0.05: action = push_right\nelse: action = push_left"
    )
    env, expected = gymnasium.make("CartPole-v1"), []
    for seed in range(5, 9):
        (seen, _), steps, over = env.reset(seed=seed), 0, False
        while not over:
            seen, _, *ends, _ = env.step(int(2.1 * float(seen[2]) + float(seen[3]) > 0.05))
            steps, over = steps + 1, any(ends)
        expected.append(steps)
    assert [each["return"] for each in deap_xai.evaluate(policy, 4, seed=5)["episodes"]] == expected
    assert policy.act([0, 0, 1, 0]) == 1


@pytest.mark.parametrize(
    "name", ["CartPole-v1", "Acrobot-v1", "Blackjack-v1", "FrozenLake-v1", "Corridor-v0", "Spot-v0"]
)
def test_every_kind_of_space_plays_prints_and_exports(name):
    task = make_task(name, max_steps=40)
    random.seed(0)
    programs = [random_graph(task.schema) for _ in range(4)]
    if "rules" in task.kinds:
        programs += [grown(task, seed, constants=True, sums=True) for seed in range(4)]
    for program in programs:
        policy, played = Policy(task, program), task.play(program, [1, 2, 3])
        assert Policy.parse(str(policy)).program == program
        assert exported_returns(policy, [1, 2, 3]) == played.measures["return"]
        assert task.play(program, [3]) == played.on([3])
        trace = task.trace(program, 2)
        assert task.act(program, trace) == trace.actions


@pytest.mark.parametrize("seed", range(8))
def test_counters_and_reasons_match_a_plain_count(seed):
    task = make_task("MountainCar-v0")
    rules = grown(task, seed, 60, constants=True, sums=True)
    trace = task.trace(rules, seed)

    def holds(clause, state):
        values = {"position": float(state[0]), "velocity": float(state[1])}
        sides = lambda test: [  # noqa: E731
            sum(weight * (values[atom.name] if atom else 1) for weight, atom in side)
            for side in (test.left, test.right)
        ]
        assert not any(isinstance(test, Flag) for test in clause)
        return all(OPERATORS[test.operator](*sides(test)) != test.negated for test in clause)

    steps = list(zip(trace.states, trace.actions, strict=True))
    fired = [[any(holds(c, state) for c in e.clauses) for e in rules.entries] for state, _ in steps]
    entries = [[*row, True].index(True) for row in fired]
    moves = [
        sum(
            holds(clause, state) and entry.action == task.actions[action] for state, action in steps
        )
        for entry in rules.entries
        for clause in entry.clauses
    ]
    counters = task.play(rules, [seed], counters=True).counters
    assert trace.reasons["entry"] == entries
    assert counters["entries"] == [[entries.count(each) for each in range(len(rules.actions))]]
    assert (counters["clause_moves"], counters["clause_rewards"]) == (
        [moves],
        [[-n for n in moves]],
    )


def test_names_come_from_the_space_or_from_the_user():
    task = make_task("corridor")
    assert task.vocabulary.names == ["goal_cell", "me_0", "me_1_0", "me_1_1"]
    named = task.with_options(
        observations=["goal", "me", "odd", "cell"], actions=["west", "stay", "east"]
    )
    text = "if goal > me: action = east\nelif goal < me: action = west\nelse: action = stay"
    policy = Policy.parse(str(Policy(named, named.read(Source.parse(text)))))
    played = policy.task.play(policy.program, [1, 2])
    assert played.measures["steps"] == [1000, 1000] and min(played.measures["return"]) > 990
    for options, message in (
        ({"actions": ["a", "b"]}, "needs 3 names"),
        ({"actions": ["a", "b", "a"]}, "taken"),
        ({"actions": ["a", "b", "c = 1; import os"]}, "cannot be a name"),
        ({"kwargs": {"speed": 1}}, "cannot make Corridor-v0.*speed"),
    ):
        with pytest.raises(UserError, match=message):
            task.with_options(**options)


def test_a_users_environment_and_properties_evolve_on_workers_and_export():
    @deap_xai.observation_property("Corridor-v0")
    def gap_after(observation, action):
        return abs(observation["me"][0][0] + action - observation["Goal Cell"])

    settings = QUICK | {"workers": 2, "options.max_steps": 12}
    result = evolve("Corridor-v0", generations=3, **settings)
    assert str(result.policy.program) == "action = best(-gap_after(move))"
    assert (
        exported_returns(result.policy, result.held_out.seeds) == result.held_out.measures["return"]
    )


def test_numpy_booleans_and_bytes_count_as_plain_numbers():
    @deap_xai.observation_property("CartPole-v1")
    def upright(observation):
        return abs(observation[2]) < 1

    @deap_xai.observation_property("CartPole-v1")
    def load(observation):
        return np.uint8(200)

    policy = Policy.parse(
        'format = 1\ntask = "cartpole"\n'
        "if upright + upright == 2 and -upright < 0 and load + load == 400: action = push_right\n"
        "else: action = push_left"
    )
    scope = {}
    exec(deap_xai.export(policy), scope)
    assert policy.act(np.zeros(4)) == scope["act"](np.zeros(4)) == 1


def test_a_search_takes_its_task_and_names_from_its_starting_policy():
    start = Policy.parse(
        'format = 1\ntask = "CartPole-v1"\noptions = {"observations": ["a", "b", "c", "d"]}\n'
        "if c > 0: action = push_right\nelse: action = push_left"
    )
    result = evolve(start=start, generations=0, **QUICK | {"initial": 3})
    assert result.settings.properties == ["a", "b", "c", "d"]


def test_a_dotted_option_changes_one_keyword():
    policy = Policy.parse(
        'format = 1\ntask = "FrozenLake"\noptions = {"kwargs": {"map_name": "8x8"}}\naction = down'
    )
    result = deap_xai.evaluate(policy, 1, options={"kwargs.is_slippery": False})
    assert result["options"]["kwargs"] == {"map_name": "8x8", "is_slippery": False}


def test_an_id_with_hyphens_needs_no_version(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "my-vehicle-v0", gymnasium.spec("Corridor-v0"))
    assert make_task("My-Vehicle").name == "my-vehicle-v0"


def test_a_broken_environment_stops_a_run_before_it_has_a_folder(tmp_path, caplog):
    with pytest.raises(UserError, match="KeyError"):
        evolve("Corridor-v0", out=tmp_path / "run", **{"options.kwargs.fault": "raises"})
    assert not (tmp_path / "run").exists() and not caplog.records


def test_rules_solve_cartpole():
    result = evolve("CartPole-v1", target=500, generations=20, **QUICK | {"episodes": 20})
    assert result.held_out.means()["return"] >= 475


def test_images_of_two_sizes_are_refused_before_a_search(monkeypatch):
    chart = gymnasium.spaces.Box(0, 255, (8, 9), np.uint8)
    both = gymnasium.spaces.Tuple([Spot.observation_space, chart])
    monkeypatch.setattr(Spot, "observation_space", both)
    with pytest.raises(UserError, match=r"one size, not \[\(8, 9\), \(12, 12\)\]"):
        deap_xai.make_toolbox("Spot-v0")


def test_graphs_learn_from_an_image():
    assert make_task("Spot-v0").kinds == ("mage",)
    settings = QUICK | {
        "functions": ["brightest_row", "subtract", "same"],
        "constants": [6.5, 3.0],
        "columns": 6,
    }
    assert evolve("Spot-v0", target=10, generations=40, **settings).held_out.means()["return"] == 10


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unseeded", "not deterministic"),
        ("raises", "KeyError at .*gym_envs.py"),
        ("singular", "LinAlgError at .*gym_envs.py"),
        ("old reset", "reset must return"),
        ("old step", "step must return"),
        ("no actions", "has no action_space"),
        ("nan", "reward that is NaN"),
        ("outside", "not in the space"),
    ],
)
def test_the_checker_names_the_fault(fault, message):
    random.seed(0)
    (problem,) = check_task("Corridor-v0", kwargs={"fault": fault}, max_steps=20)
    with pytest.raises(UserError, match=message):
        raise UserError(problem)


def test_the_checker_passes_sound_tasks_and_catches_properties():
    assert check_task("Corridor-v0") == check_task("Acrobot-v1") == check_task("2048") == []
    assert "continuous" in check_task("Pendulum-v1")[0]

    @deap_xai.observation_property("Corridor-v0")
    def noise(observation):
        return random.random()

    assert "noise is not deterministic" in check_task("Corridor-v0")[0]


def test_bounds_on_whole_numbers_become_whole():
    text = "if player_sum < {} or dealer_card > {}:\n    action = hit\nelse:\n    action = stick"
    policy = Policy.parse(f'format = 1\ntask = "Blackjack-v1"\n{text.format(12.9, 9.2)}')
    assert str(simplified(policy, [1], exact=True)[0].program) == text.format(13, 9)


@pytest.mark.parametrize("value", ["none", None, ["None", None], {"a.b": "none"}])
def test_keywords_reach_the_environment_as_given_and_survive_a_resume(tmp_path, value):
    options = {"kwargs": {"fault": value}, "max_steps": 3}
    first = evolve("Corridor-v0", out=tmp_path, generations=0, options=options, **TINY)
    again = evolve(config=tmp_path / "config.toml")
    for result in (
        first,
        again,
        deap_xai.resume(tmp_path),
        evolve(start=tmp_path, generations=0, **TINY),
    ):
        assert result.policy.task.make_env().unwrapped.fault == value


@pytest.mark.parametrize("value", [object(), float("inf")])
def test_a_keyword_that_cannot_be_saved_is_refused_before_the_search(tmp_path, value):
    with pytest.raises(UserError, match="kwargs"):
        evolve(
            "Corridor-v0",
            out=tmp_path / "run",
            options={"kwargs": {"fault": value}},
            generations=0,
            **TINY,
        )
    assert not (tmp_path / "run").exists()


def test_a_time_limit_that_nobody_chose_is_stated_beside_the_score():
    assert "stopped at 1,000 steps" in make_task("Corridor-v0").caveat()
    assert make_task("Corridor-v0", max_steps=9).caveat() is make_task("Spot-v0").caveat() is None


def test_a_name_that_fits_two_tasks(caplog):
    assert make_task("BLACKJACK-V1").name == "Blackjack-v1"
    assert make_task("blackjack").name == "blackjack" and "Blackjack-v1" in caplog.text
