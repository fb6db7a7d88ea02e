"""Any text gives a policy or a located error. FUZZ_EXAMPLES=20000 searches further."""

import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai import Policy, UserError
from deap_xai.tasks.policy import policy_path

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))
GRAPH = """format = 1
task = "CartPole-v1"
options = {"max_steps": 50, "kwargs": {"sutton_barto_reward": False}}
lean = add(pole_angle, multiply(pole_velocity, 0.5))
action = argmax(push_left=-1e-3, push_right=lean)
"""
ZOO = ["2048-rules", "2048-lookahead", "mountaincar", "pong-delatorre2025"]
TEXTS = [GRAPH, *(policy_path(f"zoo:{name}").read_text() for name in ZOO)]
TRAP = "__import__('os').environ.setdefault('POLICY_RAN', '1')"
ODD = [TRAP, f'f"{{{TRAP}}}"', "1e999", "-0.0", "1j", "0x" + "f" * 4000, "9" * 400, "None", "True"]
ODD += ["...", 'b"x"', '"\\ud800"', '"none"', '""', "{1}", "[]", "{}", "()", "nan", "é", "\0", "*a"]
WORDS = ["move", "best", "argmax", "action", "up", "merges", "can_move", "add", "pole_angle", "1"]
FORMS = ["{} + {}", "{} * {}", "{} < {}", "{} == {}", "{} and {}", "{} or not {}", "-{}", "({})"]
FORMS += ["{}({})", "best({}, lookahead={})", "({}, {})", "[{}]", "{{{}: {}}}", "lambda: {}"]
FORMS += ["add({}, {})", "can_move({})", "{}.{}", "(x := {})", "[{} for x in {}]"]
FRAMES = [
    'task = "2048"\nif {}:\n    action = {}\nelse:\n    action = up',
    'task = "2048"\nif {} > {}:\n    action = left\nelse:\n    action = up',
    'task = "2048"\naction = best({})',
    'task = "CartPole-v1"\nx = add({}, 1)\naction = argmax(push_left=x, push_right={})',
    'task = "2048"\noptions = {{"stop_at": {}}}\naction = up',
    'task = "CartPole-v1"\noptions = {{"max_steps": {}}}\naction = push_left',
    'task = "FrozenLake-v1"\noptions = {{"kwargs": {{"is_slippery": {}}}}}\naction = left',
    "task = {}\noptions = {}\naction = up",
]


def filled(forms, parts):
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


expressions = st.recursive(st.sampled_from(ODD + WORDS), lambda parts: filled(FORMS, parts))


def check(text):
    try:
        policy = Policy.parse(text, "mine.policy")
    except UserError as error:
        line = re.match(r"mine\.policy:(\d+): \S", str(error))
        assert line and 1 <= int(line[1]) <= len(text.splitlines()) + 1, error
    else:
        again = Policy.parse(str(policy).encode().decode())
        assert (again.program, again.task.options) == (policy.program, policy.task.options)
    assert "POLICY_RAN" not in os.environ


@settings(max_examples=EXAMPLES)
@given(filled(FRAMES, expressions))
def test_generated_text(text):
    check(f"format = 1\n{text}")


@pytest.mark.parametrize("frame", [*(f"format = 1\n{each}" for each in FRAMES), "format = {}"])
def test_each_odd_value_in_each_place(frame):
    for value in ODD:
        check(frame.format(value, value))


@settings(max_examples=EXAMPLES)
@given(st.sampled_from(TEXTS), st.randoms(use_true_random=True), st.text(max_size=2))
def test_mutated_text(text, chance, typed):
    tokens = re.findall(r"[\w.]+|\s+|.", re.sub(r"#.*\n", "", text))
    for _ in range(chance.randint(1, 2)):
        place = chance.randrange(len(tokens))
        new = chance.choice([chance.choice(tokens), chance.choice(ODD + WORDS), typed, ""])
        tokens[place : place + chance.choice([0, 1, 1, 1, 5])] = [new]
    check("".join(tokens))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRAPH.replace("False", "[" * 31 + "]" * 31), ":3: .*the limit is 30 levels"),
        (GRAPH.replace("0.5", "same(" * 201 + "1" + ")" * 201), ":4: too many nested"),
        (GRAPH.replace("0.5", "1" + "+1" * 100_000), "nested too deeply"),
    ],
    ids=["options", "brackets", "operators"],
)
def test_nesting_past_the_limits(text, message):
    with pytest.raises(UserError, match=message):
        Policy.parse(text)


def test_the_deepest_nesting_allowed_is_read():
    assert Policy.parse(GRAPH.replace("0.5", "same(" * 198 + "1" + ")" * 198)).size == 200
