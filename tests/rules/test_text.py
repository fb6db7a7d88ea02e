import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_xai import Policy, UserError, load_policy, make_task
from deap_xai.tasks.policy import policy_path
from tests.rule_samples import arbitrary, grown

TASK = make_task("2048")
HEADER = 'format = 1\ntask = "2048"\n'
WINNER = policy_path("zoo:2048-berger2024").read_text()


def program(text):
    return Policy.parse(HEADER + text, "mine.policy").program


def branch(condition):
    return f"if {condition}:\n    action = up\nelse:\n    action = down"


@given(st.integers(0, 10**6))
def test_printing_then_parsing_returns_the_same_policy(seed):
    for rules in (
        arbitrary(TASK, seed, lookahead=seed % 2),
        grown(TASK, seed, constants=True, sums=True, best=seed % 2, lookahead=1),
    ):
        assert Policy.parse(str(Policy(TASK, rules))).program == rules


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("action = up", 0),
        (branch("can_move(up) and not can_move(up, left) or score_gain(up) > 4"), 3),
        (branch("2.1 * roughness + disorder > 0.05"), 2),
        ("action = best(score_gain(move) - 0.5 * roughness(move), lookahead=1)", 2),
    ],
)
def test_size_and_canonical_text(text, size):
    assert (program(text).size, str(program(text))) == (size, text)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("can_move(up) == False", "not can_move(up)"),
        ("not (can_move(up) != True)", "can_move(up)"),
        ("roughness() * 2 - -3 > +1e2", "2 * roughness + 3 > 100"),
        (
            "(can_move(up) or can_move(left)) or (merges > 1)",
            "can_move(up) or can_move(left) or merges > 1",
        ),
    ],
)
def test_other_spellings(typed, clean):
    assert program(branch(typed)) == program(branch(clean))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (branch("score_gian(up) > 1"), r"mine.policy:3: .*did you mean 'score_gain'"),
        ("action = dwon", r":3: unknown action 'dwon'; did you mean 'down'"),
        ('action = "up"', "unquoted"),
        (branch("score_gain(up, up) > 1"), "takes 1 action"),
        (branch("score_gain(move) > 1"), "unknown action 'move'"),
        (branch("score_gain(up)"), "is a number"),
        (branch("merges >= 1"), "write `not a < b`"),
        (branch("1 < merges < 3"), "chained"),
        (branch("can_move(up) and (can_move(left) or can_move(down))"), "brackets"),
        (branch("merges * disorder > 1"), "a term is"),
        (branch("0.00001 * merges > 1"), "decimal places"),
        (branch("merges > 1e999"), "at most"),
        (branch("__import__('os').system('false') > 1"), "expected a property"),
        ("if can_move(up):\n    action = up", "needs an else"),
        ("action = up\naction = down", ":4: expected one"),
        ("action = best(merges(move), lookahead=2)", "lookahead is at most 1"),
        ("if can_move(up)\n    action = up", ":3: expected ':'"),
        ("import os", "expected `action"),
        ("", "ends before"),
        ('option = {"stop_at": 64}\naction = up', "did you mean 'options'"),
        ('options = {"stop_at": 100}\naction = up', ":3: option stop_at = 100: must be a power"),
        ('options = {"name": 1}\naction = up', ":3: unknown option 'name'"),
        ("action = argmax(up=1)", "cannot be played by a graph"),
        pytest.param(branch("+".join(["merges"] * 60) + " > 1"), "at most 50 terms", id="terms"),
        pytest.param(branch("-" * 100_000 + "1 > 1"), "nested too deeply", id="nesting"),
        pytest.param("#" * 2_000_000, "at most 1,000,000 characters", id="length"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        program(text)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ('task = "2048"', "format = 1"),
        ('format = 2\ntask = "2048"', "reads format 1, not 2"),
        ("format = 1\ntask = 2048", "in quotes"),
        ('format = 1\ntask = "os:Env-v0"', ":2: .*would import"),
        ('format = 1\ntask = "CartPol-v1"', "did you mean 'CartPole-v1'"),
    ],
)
def test_header_errors(header, message):
    with pytest.raises(UserError, match=message):
        Policy.parse(f"{header}\naction = up")


def test_the_longest_list_plays_and_prints():
    entries = "".join(f"elif merges == {n}:\n    action = left\n" for n in range(499))
    rules = program(f"if merges > 9:\n    action = up\n{entries}else:\n    action = down")
    assert program(str(rules)) == rules
    assert TASK.play(rules, [1]).measures["steps"][0] > 20


@pytest.mark.parametrize(
    "saved",
    [
        WINNER.encode("utf-8-sig"),
        WINNER.replace("\n", "\r\n").encode(),
        WINNER.replace("    ", "\t").encode(),
        ("# Stratégie ♞\n\n" + WINNER.replace(":\n", ":  # pourquoi ?\n")).encode(),
    ],
    ids=["bom", "crlf", "tabs", "accents"],
)
def test_files_as_people_save_them(saved, tmp_path):
    path = tmp_path / "gagnée.policy"
    path.write_bytes(saved)
    assert str(load_policy(path)) == str(load_policy("zoo:2048-berger2024"))


@settings(max_examples=400)
@given(st.data())
def test_damaged_text_gives_a_policy_or_a_located_error(data):
    start = data.draw(st.integers(0, len(WINNER)))
    pieces = [
        "(",
        ")",
        "\n",
        " not ",
        "-",
        "*",
        "0",
        "1j",
        "best",
        "move",
        "'",
        "\0",
        "[]",
        "=",
        "None",
    ]
    insert = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=3)))
    text = WINNER[:start] + insert + WINNER[start + data.draw(st.integers(0, 30)) :]
    try:
        policy = Policy.parse(text, "mine.policy")
    except UserError as error:
        assert str(error).split(":")[1].isdigit()
    else:
        assert ast.parse(text) and Policy.parse(str(policy)).program == policy.program
