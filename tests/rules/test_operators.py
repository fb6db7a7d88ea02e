import random
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_xai import make_task, rules
from deap_xai.core.source import Source
from deap_xai.rules.model import Comparison, Flag
from tests.rule_samples import arbitrary, grown

TASK = make_task("2048")
PAPER = rules.Language(TASK, properties=["score_gain", "score_gains", "can_move"], max_size=12)
RICH = rules.Language(TASK, constants=True, sums=True, max_size=12, digits=2)
FORMULAS = rules.Language(TASK, constants=True, sums=True, best=True, lookahead=1, max_size=8)
ORIGINAL = [rules.change_value, rules.increment, rules.resize, rules.reorder, rules.rotate]
EXTRA = [rules.first_direction, rules.add_entry, rules.drop_part, rules.replace_test]
TUNING = [
    rules.add_contest,
    rules.swap_property,
    rules.tune,
    rules.add_term,
    rules.drop_term,
    rules.swap_term,
]


def read(text):
    return TASK.read(Source.parse(text))


def one_entry(condition, action="right"):
    return read(f"if {condition}: action = {action}\nelse: action = down")


def literals(individual):
    return [test for entry in individual.entries for clause in entry.clauses for test in clause]


@pytest.mark.parametrize("language", [PAPER, RICH, FORMULAS], ids=["paper", "rich", "formulas"])
def test_limits_and_text_hold_through_10000_variations(language):
    random.seed(1)
    pair, sizes = [language.random_rules(), language.random_rules()], set()
    for step in range(10_000):
        if step % 4:
            random.choice(ORIGINAL + EXTRA + TUNING)(pair[step % 2], language)
        else:
            random.choice([rules.crossover, rules.swap_field, rules.blend])(*pair, language)
        sizes |= {each.size for each in pair}
        if step % 20 == 0:
            assert read(str(pair[0])) == pair[0]
        if language is PAPER:
            for test in literals(pair[0]):
                assert {atom.name for atom in test.atoms} <= {
                    "score_gain",
                    "score_gains",
                    "can_move",
                }
                if isinstance(test, Comparison):
                    assert [term.weight for term in test.left + test.right] == [1, 1]
                    assert len(test.atoms) == 2
    assert min(sizes) >= 1 and max(sizes) == language.max_size


@pytest.mark.parametrize("mutate", ORIGINAL + EXTRA + TUNING)
def test_a_mutator_changes_the_clone_and_drops_its_fitness_but_spares_the_parent(mutate):
    changed = 0
    for seed in range(40):
        parent = arbitrary(TASK, seed) if seed % 2 else grown(TASK, seed, sums=True)
        parent.fitness.values = (1.0,)
        before = str(parent)
        (child,) = mutate(
            deepcopy(parent), rules.Language(TASK, constants=True, sums=True, max_size=99)
        )
        assert str(parent) == before and parent.fitness.valid
        assert child == parent or not child.fitness.valid
        assert read(str(child)) == child
        changed += child != parent
    assert changed >= 5


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("score_gains(left, up) > score_gain(up)", "score_gains(right, up) > score_gain(up)"),
        ("score_gain(up) < score_gains(left, up)", "score_gain(up) < score_gains(right, up)"),
        ("not score_gain(up) < score_gain(left)", "not score_gain(right) < score_gain(left)"),
        ("can_move(left, down)", "can_move(right, down)"),
        ("largest_in_corner", "largest_in_corner"),
    ],
)
def test_first_direction_points_a_test_at_its_entrys_action(before, after):
    assert rules.first_direction(one_entry(before), PAPER) == (one_entry(after),)


@given(st.integers(0, 10**6))
def test_align_reaches_every_comparison_and_no_flag(seed):
    before = grown(TASK, seed, properties=["score_gain", "score_gains", "can_move"])
    after = rules.align(deepcopy(before))
    for entry in after.entries:
        for test in (test for clause in entry.clauses for test in clause):
            if isinstance(test, Comparison):
                greater = test.left if (test.operator == ">") != test.negated else test.right
                assert greater[0].atom.arguments[0] == entry.action
    flags = [[t for t in literals(each) if isinstance(t, Flag)] for each in (before, after)]
    assert flags[0] == flags[1]


def test_the_2024_winner_is_already_aligned():
    from deap_xai import load_policy

    winner = load_policy("zoo:2048-berger2024").program
    assert rules.align(deepcopy(winner)) == winner


@given(st.integers(0, 10**6))
def test_crossover_moves_material_without_making_any(seed):
    pair = grown(TASK, seed), grown(TASK, seed + 1)
    before = sorted(atom for each in pair for atom in each.atoms())
    rules.crossover(*pair, rules.Language(TASK, max_size=100))
    assert sorted(atom for each in pair for atom in each.atoms()) == before


def test_swap_field_exchanges_like_for_like():
    random.seed(0)
    parents = one_entry("can_move(up, up)", "up"), one_entry("can_move(left, right)", "left")
    assert {rules.swap_field(*deepcopy(parents), PAPER)[0] for _ in range(300)} == {
        *parents,
        one_entry("can_move(left, up)", "up"),
        one_entry("can_move(up, right)", "up"),
        one_entry("can_move(left, right)", "up"),
        one_entry("can_move(up, up)", "left"),
    }


def test_increment_turns_directions_one_step_clockwise():
    random.seed(0)
    seen = {rules.increment(one_entry("can_move(up)", "left"), PAPER)[0] for _ in range(200)}
    assert {each.entries[0].action for each in seen} == {"left", "up"}
    assert {next(each.atoms()).arguments for each in seen} == {("up",), ("right",)}


def test_blend_centres_on_the_mean_of_its_parents():
    random.seed(0)
    parents = [read(f"action = best(merges(move) - {n} * roughness(move))") for n in (4, 6)]
    children = [rules.blend(*deepcopy(parents), FORMULAS)[0] for _ in range(300)]
    ratios = sorted(
        child.default.formula[1].weight / child.default.formula[0].weight for child in children
    )
    assert ratios[150] == pytest.approx(-4.85, abs=0.25)


def test_weights_keep_few_digits():
    random.seed(0)
    individual = one_entry("1.2 * merges + roughness > 3")
    for _ in range(200):
        (test,) = literals(rules.tune(individual, RICH)[0])
        assert all(float(f"{weight:.2g}") == weight for weight, _ in test.left + test.right)
