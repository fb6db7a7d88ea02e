"""Files that earlier versions wrote still open whole. Never regenerate them; add newer ones."""

import json
import shutil
from pathlib import Path

import pytest

import deap_xai
from deap_xai.report.records import run_behind
from tests.study.tiny import scores


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")


@pytest.mark.parametrize("name", ["rules.policy", "graph.policy"])
def test_a_policy_scores_as_recorded(stored, name):
    played = deap_xai.evaluate(stored / name, 5, seed=0, workers=1)
    recorded = json.loads((stored / "returns.json").read_text())[name]
    assert [episode["return"] for episode in played["episodes"]] == recorded


def test_a_runs_champion_scores_as_recorded(stored):
    recorded = json.loads((stored / "run/result.json").read_text())["held_out"]
    played = deap_xai.evaluate(stored / "run", recorded["episodes"], workers=1)
    assert played["mean"] == pytest.approx(recorded["mean"])


def test_a_run_goes_on_from_its_checkpoint(stored):
    seen = []
    result = deap_xai.resume(stored / "run", generations=5, observer=seen.append)
    assert [each.number for each in seen] == [4, 5]
    assert result.logbook.select("gen") == [0, 1, 2, 3, 4, 5]


def test_a_report_finds_a_run_that_predates_an_option(stored):
    config, file = stored / "run/config.toml", stored / "run/best.policy"
    assert "four_chance = 0.1\n" in config.read_text()
    config.write_text(config.read_text().replace("four_chance = 0.1\n", ""))
    assert len(run_behind(deap_xai.load_policy(file), file).log) == 4


def test_a_study_computes_nothing_again(stored):
    before = scores(stored / "study")
    study = deap_xai.run_study(stored / "study.toml", out=stored / "study", workers=1)
    assert (study.computed, len(study.runs)) == (0, 4)
    for old, new in zip(before, scores(study.folder), strict=True):
        assert old.items() <= new.items()


def test_a_graph_run_goes_on_with_its_archive_and_a_keyword_of_none(stored):
    run = stored / "graph-run"
    before = (run / "archive.jsonl").read_text()
    result = deap_xai.resume(run, generations=3)
    assert result.policy.task.options.kwargs == {"desc": None}
    assert result.logbook.select("gen") == [0, 1, 2, 3]
    assert (run / "archive.jsonl").read_text().startswith(before)
