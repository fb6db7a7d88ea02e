import random

import pytest

import deap_xai
from deap_xai.tasks.policy import ZOO, zoo

EVOLVED_GRAPHS = [each for each in zoo() if "background" in each["protocol"]["options"]]


def test_every_policy_has_a_record():
    assert {path.stem for path in ZOO.glob("*.policy")} == {entry["name"] for entry in zoo()}


@pytest.mark.parametrize("entry", zoo(), ids=lambda entry: entry["name"])
def test_a_record_describes_its_policy(entry):
    if entry["task"].startswith("LunarLander"):
        pytest.importorskip("Box2D", reason="needs the extra box2d")
    policy = deap_xai.load_policy(f"zoo:{entry['name']}")
    assert (policy.task.name, policy.size) == (entry["task"], entry["size"])
    assert policy.task.with_options(**entry["protocol"]["options"]).options == policy.task.options
    assert (entry["origin"] == "evolved") == bool(entry["command"] and entry["compute"])
    if policy.kind == "rules":  # The published graphs have exact tests of their own.
        score, scored = entry["score"], deap_xai.evaluate(policy, 100, seed=5000, workers=1)
        low, high = scored["interval"][score]
        assert abs(scored["mean"][score] - entry["held_out"]["mean"][score]) <= high - low


@pytest.mark.parametrize("entry", EVOLVED_GRAPHS, ids=lambda entry: entry["name"])
def test_an_atari_champion_outplays_chance(entry):
    policy = deap_xai.load_policy(f"zoo:{entry['name']}").with_options(max_frames=3000)
    env, generator = policy.task.make_env(), random.Random(0)
    env.reset(seed=1)
    by_chance, over = 0, False
    while not over:
        _, reward, _, over, _ = env.step(generator.randrange(env.action_space.n))
        by_chance += reward
    assert policy.size <= 30
    assert deap_xai.evaluate(policy, 2, workers=1)["mean"]["return"] > by_chance
