"""The quick mode of each reproduction."""

import re
import runpy
import sys
from pathlib import Path
from statistics import fmean

import pytest
from PIL import Image

import deap_xai
from deap_xai.core.files import read_toml
from tests.study.tiny import scores

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def quick(tmp_path, monkeypatch, capsys):
    """Runs a script, and gives the cells of its table."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path), *arguments])
        runpy.run_path(str(SCRIPTS / name), run_name="__main__")
        return [re.split(r"\s{2,}", line) for line in capsys.readouterr().out.splitlines()[1:]]

    return run


def test_first_direction(quick, tmp_path):
    rows = {row[0]: row for row in quick("first_direction.py", "--workers", "1")}
    assert {"baseline", "first_direction", "align", "entropy_guided", "adaptive_rates"} < set(rows)
    runs = [row for row in scores(tmp_path) if row["variant"] == "baseline"]
    assert rows["baseline"][2].startswith(f"{fmean(float(r['training_max']) for r in runs):.1f} ±")


def test_figure7(quick, tmp_path):
    for _, explained, agreement, entropy, *_ in quick("figure7.py"):
        # Two predictors explain at least as much as either alone.
        assert max(float(agreement) ** 2, float(entropy) ** 2) - 0.02 <= float(explained) <= 1
    assert Image.open(tmp_path / "figure7.png").width > 500


def test_mage_policies(quick, tmp_path):
    rows = quick("mage_policies.py", "--workers", "1")
    games = ("pong", "freeway", "bowling")
    assert [row[:2] for row in rows] == [[game, each] for game in games for each in ("0", "0.25")]
    pong = deap_xai.evaluate("zoo:pong-delatorre2025", 2, options={"max_frames": 800}, workers=1)
    assert rows[0][4].startswith(f"{pong['mean']['return']:.2f} ±")
    assert Image.open(tmp_path / "saliency.png").width > 500


def test_mage_schedules(tmp_path):
    plan = read_toml(SCRIPTS / "mage_schedules.toml")
    plan["settings"] |= {"held_out_episodes": 1, "options.max_frames": 1000, "episodes": 1}
    plan |= {"tasks": ["bowling"], "runs": 1, "budget": {"decisions": 1}}
    fixed, growing = deap_xai.run_study(out=tmp_path, workers=1, **plan).runs
    assert (
        growing["decisions"] / growing["episodes"] <= 150 < fixed["decisions"] / fixed["episodes"]
    )


def test_peers(quick):
    pytest.importorskip("pytpg")
    rows = quick("peers.py")
    assert [row[2] for row in rows] == ["rules", "mage", "deap_gp", "pytpg"]
    reached = [row for row in rows if row[3] != "-"]
    assert reached
    for _, _, _, steps, _, held_out in reached:
        assert 0 < int(steps.removesuffix("k")) <= 40 and float(held_out) >= 475
