import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai import Policy, UserError, load_policy, make_task, simplify
from deap_xai.core.seeds import validation_seeds
from deap_xai.explain import simplify_graphs
from deap_xai.explain.simplification import simplified
from deap_xai.mage import node_values, random_graph
from deap_xai.rules.model import Entry, RuleList
from deap_xai.tasks.policy import ZOO
from tests.explain.samples import noise, pong, rules
from tests.rule_samples import arbitrary, grown

A, B = "merges > 2", "can_move(left)"


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([(f"{A} and 2 < merges", "up")], [(A, "up")]),
        ([(f"{A} and 1 + 2 > 2", "up")], [(A, "up")]),
        ([(f"{A} or {B} and merges > merges", "up")], [(A, "up")]),
        ([(f"{A} or {B} and not {B}", "up")], [(A, "up")]),
        ([(f"{A} and merges < 2", "up")], []),
        ([(f"{A} and {B} or {A}", "up")], [(A, "up")]),
        ([("3 * merges - 2 * merges + 0 * roughness > 2", "up")], [(A, "up")]),
        ([(A, "up"), (f"{B} and {A}", "left")], [(A, "up")]),
        ([(A, "up"), (B, "up")], [(f"{A} or {B}", "up")]),
        ([(A, "up"), (B, "down")], [(A, "up")]),
        ([(A, "up"), ("1 > 0", "down"), (B, "left")], [(A, "up")]),
    ],
)
def test_exact_rewrites_of_rules(entries, expected):
    smaller, steps = simplified(rules(*entries, illegal_move="ends_game"), [1], exact=True)
    assert smaller.program == rules(*expected).program
    assert all(step.exact for step in steps)


def test_an_entry_that_may_be_skipped_shadows_no_other_action():
    policy = rules((A, "up"), (A, "left"), ("1 > 0", "right"), illegal_move="skip")
    assert simplified(policy, [1], exact=True)[1] == []


@given(st.integers(0, 10**6), st.sampled_from(["skip", "ends_game"]))
def test_exact_rewrites_change_no_move_on_other_boards(seed, illegal_move):
    task, generator = make_task("2048", illegal_move=illegal_move), random.Random(seed)
    source = arbitrary(task, seed)
    tests = [test for entry in source.entries for clause in entry.clauses for test in clause]
    tests += [test._replace(negated=not test.negated) for test in tests]

    def some(make):
        return tuple(make() for _ in range(generator.randint(1, 3)))

    def entry():
        clauses = some(lambda: some(lambda: generator.choice(tests)))
        return Entry(clauses, generator.choice([*source.actions, "up"]))

    program = RuleList(some(entry) + some(entry), source.default)
    smaller = Policy.parse(str(simplified(Policy(task, program), [1], exact=True)[0]))
    boards = task.trace(load_policy("zoo:2048-berger2024").program, seed)
    assert task.act(smaller.program, boards) == task.act(program, boards)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_cuts_keep_the_recorded_games(seed):
    task = make_task("2048")
    program = grown(task, seed, sums=True, constants=True)
    smaller, _ = simplified(Policy(task, program), range(4))
    assert task.play(smaller.program, range(4)) == task.play(program, range(4))
    assert smaller.size <= program.size


def test_a_cut_is_called_empirical_and_the_fresh_check_can_refute_it(tmp_path):
    base = rules(("pole_angle > 0", "push_right"), default="push_left", task="CartPole-v1")
    recorded, fresh = (
        base.task.trace(base.program, seed).states for seed in (*validation_seeds(1), 1)
    )
    rare = float(fresh[0][0])
    assert all(state[0] != rare for state in recorded)
    other = "push_left" if fresh[0][2] > 0 else "push_right"
    policy = rules(
        (f"cart_position == {rare}", other),
        ("pole_angle > 0", "push_right"),
        default="push_left",
        task="CartPole-v1",
    )
    result = simplify(policy, tmp_path / "small.policy", episodes=1, workers=1)
    assert load_policy(tmp_path / "small.policy").program == base.program
    assert not result["steps"][-1]["exact"]
    assert result["check"]["changed_decisions"] >= 1


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("add(mean_grey(frame1), subtract(one(), 1))", "mean_grey(frame1)"),
        ("multiply(shorter_side(frame2), mean_grey(frame1))", "multiply(63, mean_grey(frame1))"),
        ("mean_grey(invert(invert(same_image(frame1))))", "mean_grey(frame1)"),
        ("choose(-1, mean_grey(frame1), max_grey(frame2))", "max_grey(frame2)"),
        ("distance(brightest(frame1), brightest(frame1))", "0"),
        ("mean_grey(blur(white(frame1)))", "1"),
        ("exp(log(mean_grey(frame1)))", "exp(log(mean_grey(frame1)))"),  # It rounds.
        ("multiply(0, modulo(1, min_grey(frame1)))", "multiply(0, modulo(1, min_grey(frame1)))"),
    ],
)
def test_exact_rewrites_of_graphs(given, expected):
    smaller, _ = simplified(pong(outputs=(given, 0, 0), max_frames=60), [1], exact=True)
    assert smaller.program == pong(outputs=(expected, 0, 0)).program


@given(st.integers(0, 10**6))
def test_exact_rewrites_keep_a_random_graphs_outputs(seed):
    task = make_task("pong", crop=(0, 12, 0, 14))
    library = set(task.schema.library) - {"scan_regions", "watershed"}  # Slow to compile.
    random.seed(seed)
    graph = smaller = random_graph(task.schema.replace(library=library, constants=(0, 1, -1, 2)))
    while change := next(simplify_graphs.rewrites(smaller, task.inputs(noise(0))), None):
        smaller = change[1]
    smaller = Policy.parse(str(Policy(task, smaller))).program

    def outputs(program):
        values = node_values(program, task.inputs(noise(1)))
        numbers = [values.get(output, output) for output in program.outputs]
        return numbers[: np.argmax(np.isnan([*numbers, np.nan])) + 1]

    np.testing.assert_array_equal(outputs(smaller), outputs(graph))


@pytest.mark.parametrize("game", ["pong", "freeway", "bowling"])
def test_the_published_graphs_shrink_and_keep_their_recorded_games(game):
    policy = load_policy(ZOO / f"{game}-delatorre2025.policy").with_options(max_frames=600)
    smaller, steps = simplified(policy, [1])
    smaller = Policy.parse(str(smaller))
    assert smaller.size == steps[-1].size < policy.size
    assert smaller.task.play(smaller.program, [1]) == policy.task.play(policy.program, [1])


def test_the_2024_winner_keeps_its_score():
    check = simplify("zoo:2048-berger2024", episodes=20, workers=1)["check"]
    assert (check["changed_decisions"], check["after"]) == (0, check["before"])


def test_the_original_is_never_overwritten_and_a_missing_folder_is_named(tmp_path):
    text = f"# A note.\n{rules((f'{A} and {A}', 'up'))}"
    (tmp_path / "best.policy").write_text(text)
    for source in (tmp_path, tmp_path / "best.policy"):
        with pytest.raises(UserError, match="another file"):
            simplify(source, tmp_path / "best.policy")
    assert (tmp_path / "best.policy").read_text() == text
    with pytest.raises(UserError, match="no folder"):
        simplify(tmp_path, tmp_path / "missing" / "small.policy")
