import subprocess
import sys
import time

import tomli_w

import deap_xai
from deap_xai.core.files import read_toml
from deap_xai.search.variation import USER_MUTATORS
from deap_xai.study.plan import arms_of, read_plan
from tests.study.tiny import VARIANTS, scores, tiny

OPERATOR = """
import os, time
import deap_xai

@deap_xai.mutator
def redraw(individual, space):
    time.sleep(float(os.environ["PAUSE"]))
    return (space.random_rules(),)
"""


def test_a_study_killed_outright_goes_on_to_the_same_scores(tmp_path, monkeypatch):
    plan = tiny(runs=8, variants=VARIANTS | {"mine": {"mutators": {"redraw": 5}}})
    (tmp_path / "study.toml").write_text(tomli_w.dumps(plan))
    (tmp_path / "mine.py").write_text(OPERATOR)
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-m", "deap_xai", "study", "study.toml", "--import", "mine.py"]

    monkeypatch.setenv("PAUSE", "0.03")
    with subprocess.Popen([*command, "--out", "a", "--workers", "2"]) as process:
        while len(list(tmp_path.glob("a/runs/*/seed-*.json"))) < 9 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    saved = len(list(tmp_path.glob("a/runs/*/seed-*.json")))
    assert 9 <= saved < 24

    monkeypatch.setenv("PAUSE", "0")
    again = subprocess.run(
        [*command, "--out", "a", "--workers", "1"], capture_output=True, text=True
    )
    scope = {}
    exec(OPERATOR.replace("@deap_xai.mutator", ""), scope)
    monkeypatch.setitem(USER_MUTATORS, "redraw", scope["redraw"])
    deap_xai.run_study("study.toml", out="b", workers=1)
    assert again.returncode == 0
    assert f"Runs to do: {24 - saved};" in again.stderr
    assert scores(tmp_path / "a") == scores(tmp_path / "b")
    assert "training p  held out p" in again.stdout


def test_the_smallest_study_file(tmp_path):
    (tmp_path / "study.toml").write_text(
        'tasks = ["2048"]\nruns = 50\n'
        '[variants.baseline]\npreset = "paper"\n'
        "[variants.default]\ngenerations = 20\n"
    )

    arms = arms_of(read_plan(read_toml(tmp_path / "study.toml")), tmp_path)
    settings = [(arm.recipe.settings.preset, arm.recipe.settings.generations) for arm in arms]
    assert settings == [("paper", 333), ("default", 20)]
