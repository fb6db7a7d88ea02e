import base64
import html
import io
import json
import logging
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import deap_xai
from deap_xai import Policy, UserError
from deap_xai.core.episodes import Trace
from deap_xai.core.highlight import highlighted
from deap_xai.explain.normal_forms import renamed
from deap_xai.report import policy_page, replay
from deap_xai.report.baselines import baselines
from deap_xai.report.moments import by_nearness, moments
from deap_xai.report.rule_panel import RulePanel
from deap_xai.rules.model import Best
from tests.cli.test_commands import cli  # noqa: F401
from tests.report import samples
from tests.rule_samples import arbitrary

SMALL = {"preset": "paper", "initial": 10, "offspring": 6, "held_out_episodes": 5, "workers": 1}
TASKS = [deap_xai.make_task("2048", illegal_move=rule) for rule in ("skip", "ends_game")]
TASKS.append(deap_xai.make_task("CartPole-v1"))


@settings(max_examples=30)
@given(st.sampled_from(TASKS), st.integers(0, 10_000))
def test_the_entry_marked_is_the_one_that_the_task_obeyed(task, seed):
    rules = arbitrary(task, seed)
    trace, panel = task.trace(rules, seed), RulePanel(task, rules)
    steps = range(len(trace.actions))[-30:]
    panel.load(trace, steps)
    for step in steps:
        slots, entry = panel.slots(step, False), trace.reasons["entry"][step]
        assert slots["action"] == task.actions[trace.actions[step]]
        states = [slots[f"entry{index}"] for index in range(len(rules.actions))]
        obeyed = isinstance(rules.actions[entry], Best) or rules.actions[entry] == slots["action"]
        assert states[entry] == ("fired" if obeyed else "illegal")
        assert "fired" not in states[:entry] + states[entry + 1 :]


def test_each_node_shows_its_own_value(tmp_path):
    import cv2

    policy = samples.pixel_graph()
    deap_xai.write_report(policy, tmp_path / "page.html", 1, workers=1)
    states, rows = (
        policy.task.trace(policy.program, 1).states,
        samples.replayed(tmp_path / "page.html"),
    )
    assert [int(row["step"]) for row in rows] == list(range(40))
    for row, image in zip(rows, states, strict=True):
        assert f"{image.mean() / 255:.4g}" in row.values()
        shown = Image.open(io.BytesIO(base64.b64decode(row["1.frame"].partition(",")[2])))
        expected = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX)
        assert np.abs(np.array(shown.convert("L"), int) - expected).max() <= 1
    assert 3 <= sum(bool(row["1.rise"]) for row in rows) <= 10


def test_a_page_has_the_figures_of_explain_and_the_end_of_the_worst_episode(tmp_path):
    policy = samples.rules_2048()
    figures = deap_xai.write_report(policy, tmp_path / "page.html", 6)
    assert figures == deap_xai.explain_policy(policy, 6, workers=1) | {"cut_at": None}
    worst = min(deap_xai.evaluate(policy, 6, workers=1)["episodes"], key=lambda e: e["return"])
    rows = samples.replayed(tmp_path / "page.html")
    assert (int(rows[-1]["seed"]), int(rows[-1]["step"])) == (worst["seed"], worst["steps"] - 1)
    assert 200 <= len(rows) <= 300


@given(st.lists(st.sampled_from([0.0, 0.0, 0.0, 1.0]), min_size=1, max_size=200), st.data())
def test_moments_hold_the_end_and_the_greatest_reward(rewards, data):
    peak, steps = data.draw(st.integers(0, len(rewards) - 1)), range(len(rewards))
    rewards[peak] = 9.0
    found = moments(Trace(0, steps, [0] * len(steps), rewards), ("a", "b"), steps, 5)
    assert steps[-1] in found and len(found) <= 5
    order = by_nearness(steps, list(found))
    assert sorted(order) == list(steps) and peak in order[:150]


def test_long_episodes_are_stopped_and_the_page_says_so(tmp_path):
    page = tmp_path / "page.html"
    figures = deap_xai.write_report(samples.drift_rules(max_steps=10**9), page, 2, max_steps=90)
    assert (figures["cut_at"], figures["held_out"]["mean"]["steps"]) == (90, 90)
    assert "stopped after about 90 steps" in page.read_text("utf-8")
    assert max(int(row["step"]) for row in samples.replayed(page)) == 89


def test_a_replay_keeps_to_its_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "_BYTES", 60_000)
    deap_xai.write_report(samples.pixel_graph(max_steps=300), tmp_path / "page.html", 1, workers=1)
    assert (tmp_path / "page.html").stat().st_size < 60_000 + 40_000
    assert samples.replayed(tmp_path / "page.html")[-1]["step"] == "299"


def test_baselines_score_as_a_constant_policy_and_a_coin_do():
    policy = samples.policy("2048", "action = down")
    constant, _ = baselines(policy, range(1, 6), 2500)
    same = samples.policy("2048", f"action = {constant.name.split()[-1]}")
    assert constant.mean == deap_xai.evaluate(same, 5, workers=1)["mean"]["highest_tile"]
    _, coin = baselines(samples.drift_rules(), range(1, 101), 2500)
    assert coin.mean == pytest.approx(20, abs=1.2)


def test_a_rotated_twin_never_parts_and_a_rotated_relative_is_shown_turned(tmp_path):
    first, page = deap_xai.load_policy("zoo:2048-berger2024"), tmp_path / "page.html"
    turn = first.task.symmetries[0]
    deap_xai.write_comparison(first, Policy(first.task, renamed(first.program, turn)), page, 3)
    assert "makes every move that the first does" in page.read_text("utf-8")
    other = Policy.parse(str(first).replace("elif score_gains(left, down)", "elif score_gain(up)"))
    figures = deap_xai.write_comparison(
        first, Policy(first.task, renamed(other.program, turn)), page, 3
    )
    *before, last = [[row["1.action"], row["2.action"]] for row in samples.replayed(page)]
    assert last == figures["first_difference"]["actions"] and all(a == b for a, b in before)


@pytest.mark.parametrize("failure", [RuntimeError("no ink\nat all"), KeyboardInterrupt()])
def test_a_failure_to_draw_costs_a_run_nothing(tmp_path, monkeypatch, caplog, failure):
    def fail(*arguments, **keywords):
        raise failure

    monkeypatch.setattr(policy_page, "render", fail)
    result = deap_xai.evolve("2048", out=tmp_path, generations=1, **SMALL)
    assert json.loads((tmp_path / "result.json").read_text())["size"] == result.policy.size
    assert str(deap_xai.load_policy(tmp_path)) == str(result.policy)
    (notice,) = [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]
    assert "No report" in notice and "\n" not in notice
    assert not (tmp_path / "report.html").exists()


def test_a_run_can_be_reported_later_until_its_policy_is_edited(tmp_path):
    run, page = tmp_path / "run", tmp_path / "page.html"
    deap_xai.evolve("2048", out=run, generations=1, report=False, **SMALL)
    assert not (run / "report.html").exists()
    deap_xai.resume(run, generations=2, report=True)
    deap_xai.write_report(run, page)
    assert page.read_text("utf-8") == (run / "report.html").read_text("utf-8")
    samples.rules_2048().save(run / "best.policy")
    deap_xai.write_report(run, page, 2)
    assert "no run on record" in page.read_text("utf-8")


def test_the_commands_write_pages_and_gifs(cli, tmp_path):  # noqa: F811
    samples.drift_rules().save("a.policy")
    choice = ["--replay-seed", 4, "--replay-seed", 9, "--replay-steps", "5:6"]
    code, out, _ = cli("explain", "a.policy", "-o", "a.html", "--episodes", 2, "--json", *choice)
    assert code == 0 and json.loads(out)["held_out"]["episodes"] == 2
    shown = [row["seed"] + row["step"] for row in samples.replayed(tmp_path / "a.html")]
    assert shown == ["45", "46", "95", "96"]
    assert cli("compare", "a.policy", "a.policy", "-o", "b.html", "--episodes", 2)[0] == 0
    assert "Distances" in (tmp_path / "b.html").read_text("utf-8")
    assert cli("explain", "a.policy", "-o", "a.gif", "--replay-steps", "0:4")[0] == 0
    assert Image.open("a.gif").n_frames == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.policy"], "must end in .html"),
        (["-o", "missing/a.html"], "no folder"),
        (["-o", "a.html", "--replay-steps", "9:3"], "FIRST:LAST"),
        (["-o", "a.html", "--replay-steps", "40:50"], "steps 0 to 39"),
        (["-o", "a.html", "--replay-seed", -1], "a seed is from 0"),
        (["-o", "a.html", "--max-steps", 0], "at least 1"),
        (["--replay-seed", 3], "add -o"),
    ],
)
def test_mistakes_are_named_and_nothing_is_lost(cli, tmp_path, arguments, message):  # noqa: F811
    samples.drift_rules().save("a.policy")
    code, _, err = cli("explain", "a.policy", "--episodes", 1, *arguments)
    assert code == 2 and message in err
    assert [file.read_text() for file in tmp_path.iterdir()] == [str(samples.drift_rules())]


@pytest.mark.parametrize("make", [samples.rules_2048, samples.cartpole_graph, samples.pixel_graph])
def test_a_gif_has_a_frame_for_each_step(tmp_path, make):
    deap_xai.save_gif(make(), tmp_path / "a.gif", steps=range(3, 15), fps=20)
    with Image.open(tmp_path / "a.gif") as animation:
        assert (animation.n_frames, animation.info["duration"]) == (12, 50)
        assert len(animation.convert("RGB").getcolors()) > 8
    with pytest.raises(UserError, match="fps"):
        deap_xai.save_gif(make(), tmp_path / "a.gif", fps=0)


def without_tags(markup):
    return html.unescape(re.sub(r'</?(span|pre)( style="[^"]*")?>', "", markup))


@given(st.text(st.sampled_from("<>&/\"'#\n\\ if(1.e-b_é")))
def test_highlighting_keeps_the_text_and_adds_only_spans(text):
    markup = highlighted(text)
    assert without_tags(markup) == text
    assert markup.count("<") == 2 * markup.count("<span ")


def test_notebooks_show_policies_and_individuals_highlighted():
    for each in (samples.cartpole_rules(), samples.cartpole_graph().program):
        assert without_tags(each._repr_html_()) == str(each).strip()
        assert "<span" in each._repr_html_()
