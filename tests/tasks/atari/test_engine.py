import random

import numpy as np
import pytest

import deap_xai
from deap_xai.mage import parse_graph
from deap_xai.tasks.atari.console import Console
from deap_xai.tasks.atari.engine import _lags, shared_engine
from deap_xai.tasks.atari.protocol import atari_env
from tests.tasks.atari.test_task import published


@pytest.mark.parametrize("game", ["pong", "freeway", "air_raid", "carnival", "backgammon"])
def test_the_console_gives_the_stock_frames_after_any_detour(game):
    console, env, rng = Console(game, (11, 75, 5, 80)), atari_env(game, 0.0, 0), random.Random(0)
    observation, _ = env.reset(seed=5)
    state, frame = console.start(console.wait(5))
    assert frame == observation[0, 11:75, 5:80].tobytes()
    states = [console.step(state, (0,) * 4)[0]]
    for _ in range(100):
        action = rng.randrange(env.action_space.n)
        observation, reward, over, _, _ = env.step(action)
        if rng.random() < 0.3:
            console.step(rng.choice(states), (1,) * 4)
        state, *outcome = console.step(states[-1], (action,) * 4)
        assert outcome == [observation[3, 11:75, 5:80].tobytes(), reward, over]
        states.append(state)


@pytest.mark.parametrize("max_frames", [262, 263, 264, 265, 36_000])
def test_without_sticky_actions_the_engine_is_the_stock_stack(max_frames):
    task = deap_xai.make_task("pong", sticky=0.0, max_frames=max_frames)
    graph = published("pong").program
    seeds = [7] if max_frames > 1000 else [7, 2**31 + 5]
    assert task.for_search(None).play(graph, seeds, counters=True) == task.play(
        graph, seeds, counters=True
    )


def test_frames_used_by_a_reset_count_towards_the_cap():
    task = deap_xai.make_task("air_raid", sticky=0.0, max_frames=200, actions=["noop", "fire"])
    graph = parse_graph("action = argmax(noop=0, fire=1)", task.schema)
    assert task.for_search(None).play(graph, [1]) == task.play(graph, [1])


@pytest.mark.parametrize("sticky", [0.0, 0.25])
def test_the_caches_change_no_fitness(sticky):
    histories, emulated = [], []
    for cache_mb in (0, 0.2, 200):
        history = []
        shared_engine.cache_clear()
        result = deap_xai.evolve(
            start=published("pong"),
            task="pong",
            preset="paper",
            options={"sticky": sticky, "max_frames": 500},
            ranking=["return_with_uncapped_entropy"],
            generations=2,
            initial=3,
            offspring=5,
            episodes=2,
            held_out_episodes=1,
            workers=1,
            cache_mb=cache_mb,
            observer=lambda generation, history=history: history.extend(
                (each.key, each.fitness.values, each.fitness.episodes)
                for each in generation.population
            ),
        )
        engine = result.policy.task.for_search(cache_mb).engine
        assert engine.transitions.size + engine.nodes.size <= cache_mb * 2**20
        histories.append(history)
        emulated.append(engine.transitions.emulated)
    assert histories[0] == histories[1] == histories[2]
    assert len({values for _, values, _ in histories[0]}) > 3
    assert min(emulated[:2]) > 1.5 * emulated[2]


def test_a_replay_and_a_shorter_episode_cost_no_emulation():
    policy = published("bowling").with_options(max_frames=1000, sticky=0.25)
    task = policy.task.for_search(None)
    first = task.play(policy.program, [1, 2])
    emulated = task.engine.transitions.emulated
    assert task.play(policy.program, [2, 1]).on([1, 2]) == first
    task.with_options(max_frames=500).play(policy.program, [1])
    assert task.engine.transitions.emulated <= emulated + 1  # The cap may cut a last step short.


def test_sticky_draws_follow_ales_law():
    shares = np.bincount(_lags(0, 0.25, 100_000)) / 100_000
    assert shares == pytest.approx([*(0.75 * 0.25**lag for lag in range(4)), 0.25**4], abs=0.004)


def test_sticky_actions_undo_the_published_pong_policy_on_the_engine_as_on_the_stock_stack():
    policy = published("pong").with_options(sticky=0.25, max_frames=2400)
    for task in (policy.task, policy.task.for_search(None)):
        assert sum(task.play(policy.program, [1, 2]).measures["return"]) < 0


def test_a_game_whose_screen_outlives_its_state_is_searched_on_the_stock_stack():
    task = deap_xai.make_task("tic_tac_toe_3d")
    assert task.for_search(None) is task
