import random
from dataclasses import dataclass
from typing import NamedTuple, NewType

import numpy as np
import pytest

import deap_xai
from deap_xai.mage import Function, Image, Place, Point, parse_graph, step_function
from deap_xai.report.export_graph import graph_code
from tests.mage.samples import NUMBERS, SCHEMA, graph_for
from tests.mage.test_functions import FUNCTIONS, random_arguments
from tests.mage.test_functions import NUMBERS as VALUES
from tests.tasks.atari.test_task import published

Profile = NewType("Profile", np.ndarray)


class Span(NamedTuple):
    ends: Point


@dataclass(frozen=True)
class Blob:
    span: Span

    @property
    def height(self) -> int:
        return self.span.ends[1] - self.span.ends[0] + 1


def loaded(code):
    assert "import deap_xai" not in code and "from deap_xai" not in code
    exec(code, scope := {})
    return scope


@pytest.mark.parametrize("game", ["pong", "freeway", "bowling"])
def test_exported_code_plays_the_same_episode(game):
    policy = published(game).with_options(max_frames=1200, sticky=0.25)
    code = loaded(deap_xai.export(policy))
    env, actions, over = code["make_env"](), [], False
    observation, _ = env.reset(seed=1)
    while not over:
        actions.append(code["act"](observation))
        observation, _, *ended, _ = env.step(actions[-1])
        over = any(ended)
    assert actions == list(
        map(policy.task.env_action, policy.task.trace(policy.program, 1).actions)
    )


def test_random_graphs_export():
    policy = published("pong").with_options(max_frames=400)
    states = policy.task.trace(policy.program, 1).states[::45]
    for seed in range(12):
        other = deap_xai.Policy(policy.task, graph_for(seed, policy.task.schema))
        act = loaded(deap_xai.export(other))["act"]
        assert list(map(act, states)) == list(map(other.act, states))


@pytest.mark.filterwarnings("error")
def test_every_function_works_as_exported():
    graph = parse_graph("action = argmax(left=x, right=v)", NUMBERS)
    code = loaded(graph_code(graph, {}, [0, 1], [each.plain for each in FUNCTIONS.values()]))
    rng = random.Random(0)
    for name, function in FUNCTIONS.items():
        for _ in range(30):
            arguments = random_arguments(
                rng, rng.choice(function.signatures), (14, 15), lambda: rng.choice(VALUES)
            )
            np.testing.assert_equal(code[name](*arguments), function.plain(*arguments))


def test_awkward_names_nan_and_long_chains():
    lines = [
        "add = same(x)",
        "add_ = add(add, 1)",
        "observation = add(add_, 1)",
        "n0 = same(observation)",
    ]
    lines += [f"n{i} = add(n{i - 1}, 0.5)" for i in range(1, 1000)]
    inputs = {"x": "observation[0]", "v": "observation[1]"}
    for right, expected in (("v", [5, 6]), ("nan", [6, 6])):
        graph = parse_graph(
            "\n".join([*lines, f"action = argmax(left=n999, right={right})"]), NUMBERS
        )
        act = loaded(graph_code(graph, inputs, [5, 6]))["act"]
        assert [act([0.0, 501.5]), act([0.0, 501.6])] == expected


def test_a_users_function_is_copied():
    def lit(image: Image) -> float:
        return np.count_nonzero(image)

    schema = SCHEMA.replace(functions=[Function.of(lit)], library=None)
    graph = parse_graph("action = argmax(noop=2, up=lit(frame1), down=0)", schema)
    act = loaded(graph_code(graph, {"frame1": "observation"}, [0, 1, 2]))["act"]
    assert [act(np.eye(size)) for size in (2, 3)] == [0, 1]


def played_and_exported(functions, outputs, frames):
    offered = [*SCHEMA.functions.values(), *map(Function.of, functions)]
    schema = SCHEMA.replace(functions=offered, library=None)
    graph = parse_graph(f"action = argmax({outputs})", schema)
    act = loaded(graph_code(graph, {"frame1": "observation"}, [0, 1, 2]))["act"]
    step = step_function(graph)
    return [step(*[frame] * len(schema.inputs)) for frame in frames], list(map(act, frames))


def test_a_users_types_are_copied():
    def profile(image: Image) -> Profile:
        return Profile(image.max(axis=1))

    def blob(rows: Profile) -> Blob:
        return Blob(Span(np.flatnonzero(rows)[[0, -1]]))

    def height(found: Blob) -> float:
        return found.height

    outputs = "noop=2, up=height(blob(profile(frame1))), down=0"
    frames = [np.eye(size, dtype=np.uint8) for size in (2, 3)]
    assert played_and_exported([profile, blob, height], outputs, frames) == ([0, 1], [0, 1])


def test_numpy_integers_from_a_users_function_do_not_wrap_around():
    def level(image: Image) -> float:
        return image.max()

    def corner(image: Image) -> Point:
        return image[0, 0], image[0, 1]

    def centre(image: Image) -> Place:
        return image[0, 0], image[0, 1]

    frames = [np.ones((2, 2), np.uint8)]
    for gap, part in {"subtract": "level", "row_gap": "corner", "rows_below": "centre"}.items():
        below_zero = f"{gap}({part}({{}}), {part}({{}}))"
        outputs = f"noop=0, up={below_zero.format('frame1', 'white(frame1)')}, down=0"
        assert played_and_exported([level, corner, centre], outputs, frames) == ([0], [0])
