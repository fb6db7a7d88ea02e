import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_xai import make_task
from deap_xai.rules.literalisation import literalised
from tests.explain.samples import rules
from tests.rule_samples import arbitrary

TASK = make_task("2048")


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["merges < roughness", "roughness > merges"], "roughness > merges"),
        (
            ["not merges > roughness", "not roughness < merges"],
            "roughness > merges or merges == roughness",
        ),
        (["not 3 == merges", "3 != merges", "not merges == 3"], "merges != 3"),
        (["can_move(up) == False", "can_move(up) != True"], "not can_move(up)"),
        (
            ["can_move(up) and not merges < 2"],
            "can_move(up) and merges > 2 or can_move(up) and merges == 2",
        ),
    ],
)
def test_equivalent_spellings_become_one(spellings, expected):
    for spelling in spellings:
        assert literalised(rules((spelling, "up")).program) == rules((expected, "up")).program


@given(st.integers(0, 10**6))
def test_it_changes_no_move_and_is_idempotent(seed):
    program = arbitrary(TASK, seed)
    trace, literal = TASK.trace(program, 1), literalised(program)
    assert TASK.act(literal, trace) == trace.actions
    assert literalised(literal) == literal


def test_a_clause_does_not_double_without_end():
    program = rules((" and ".join(f"not merges < {n}" for n in range(40)), "up")).program
    assert literalised(program).size == 40
