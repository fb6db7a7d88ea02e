import json

from typer.testing import CliRunner

from deap_xai import evolve, load_policy
from deap_xai.cli import app
from tests.explain.samples import pong, rules
from tests.explain.test_hooks import SMALL

WINNER = "zoo:2048-berger2024"


def output(*arguments):
    words = [*map(str, arguments), "--episodes", "2", "--workers", "1"]
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_explain(tmp_path):
    result = json.loads(output("explain", WINNER, "--json"))
    text = output("explain", WINNER)
    assert f"{result['move_entropy']:.4g}" in text
    assert all(row["literal"] in text for row in result["literals"])
    pong("x = mean_grey(frame1)", outputs=(0, "x", 0), max_frames=60).save(tmp_path / "x.policy")
    text = output("explain", tmp_path / "x.policy")
    assert "x = mean_grey(frame1)" in text and "saliency of frame1" in text


def test_compare(tmp_path):
    rules(("can_move(left)", "left")).save(tmp_path / "other.policy")
    result = json.loads(output("compare", WINNER, tmp_path / "other.policy", "--json"))
    assert all(0 < result[key] < 1 for key in ("nted", "mcs_distance", "move_agreement"))
    text = output("compare", WINNER, tmp_path / "other.policy")
    assert f"step {result['first_difference']['step']}:" in text
    assert "its own illegal_move, stop_at" in text


def test_simplify(tmp_path):
    rules(("merges > 2 and 2 < merges", "up"), ("merges < 0", "left")).save(tmp_path / "big.policy")
    text = output("simplify", tmp_path / "big.policy", "-o", tmp_path / "small.policy")
    assert load_policy(tmp_path / "small.policy").program == rules(("merges > 2", "up")).program
    assert "\nexact " in text and "\nempirical " in text


def test_population(tmp_path):
    evolve("2048", out=tmp_path / "run", archive=True, **SMALL)
    text = output("population", tmp_path / "run", "--sample", 5, "-o", tmp_path / "seven.svg")
    assert text.startswith("5 policies") and "R squared" in text
    assert "move entropy" in (tmp_path / "seven.svg").read_text()
