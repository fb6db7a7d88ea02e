import csv
import json
import random
from collections import Counter

import numpy as np
import pytest
from deap import base, tools

import deap_xai
from deap_xai import UserError, evolve, resume
from deap_xai.core.seeds import TRAINING_START, VALIDATION_START
from deap_xai.search.folder import locked
from deap_xai.tasks.game2048.task import Game2048

SMALL = {
    "initial": 20,
    "offspring": 12,
    "elites": 4,
    "parents": 4,
    "held_out_episodes": 20,
    "workers": 1,
    "report": False,
}
RACING = SMALL | {
    "lookahead": 0,
    "episodes": 8,
    "race": [2],
    "fresh_seeds": 2,
    "validation_episodes": 20,
}
PAPER = SMALL | {"preset": "paper"}
STAGED = RACING | {"stages": [{"until": 7, "options": {"stop_at": 64}}], "adaptive_rates": True}
FIXED = RACING | {"fresh_seeds": 0, "race": [], "distinct": False, "selection": "lexicase"}


def outcome(result):
    def states(individuals):
        return [(str(each), each.fitness.wvalues, each.fitness.episodes) for each in individuals]

    summary = result.summary() | {"seconds": None}
    return summary, result.last.records, states(result.last.population), states(result.hall_of_fame)


@pytest.mark.parametrize(
    "settings", [RACING, PAPER, STAGED, FIXED], ids=["racing", "paper", "staged", "fixed"]
)
def test_ten_generations_equal_five_and_five(settings, tmp_path):
    evolve("2048", out=tmp_path, generations=5, **settings)
    whole = evolve("2048", generations=10, **settings)
    assert outcome(resume(tmp_path, generations=10)) == outcome(whole)
    assert (tmp_path / "best.policy").read_text() == str(whole.policy)


def test_config_toml_repeats_the_run(tmp_path):
    start = deap_xai.load_policy("zoo:2048-berger2024")
    settings = PAPER | {"options": {"stop_at": None}, "mutators.first_direction": 1, "seed": 9}
    first = evolve("2048", out=tmp_path / "a", generations=4, start=start, **settings)
    again = evolve(config=tmp_path / "a" / "config.toml")
    assert outcome(again) == outcome(first) and again.policy.task.options.stop_at is None
    assert first.last.records[0]["best"] > 300  # Random founders reach about 50.


def test_a_run_leaves_the_callers_random_state_and_ignores_it():
    def meddle(generation):
        random.random()

    random.seed(5)
    before = random.getstate(), np.random.get_state()[1].tolist()
    quiet = evolve("2048", generations=3, **PAPER)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert outcome(evolve("2048", generations=3, observer=meddle, **PAPER)) == outcome(quiet)
    assert outcome(evolve("2048", generations=3, seed=1, **PAPER)) != outcome(quiet)


def test_the_paper_preset_spends_the_original_budget():
    result = evolve("2048", preset="paper", generations=3, workers=1)
    assert result.last.spent[::2] == (100 + 3 * 70, 6 * (100 + 3 * 70))
    seeds = [seed for each in result.last.population for seed in each.fitness.episodes.seeds]
    assert len(set(seeds)) == 600
    assert result.policy.program is result.last.population[0]


def test_episodes_are_spent_once_and_held_out_ones_come_last(monkeypatch):
    calls, play = [], Game2048.play

    def spy(task, program, seeds, **how):
        calls.append((str(program), list(seeds)))
        return play(task, program, seeds, **how)

    monkeypatch.setattr(Game2048, "play", spy)
    result = evolve("2048", generations=6, **RACING)
    games = [(text, seed) for text, seeds in calls for seed in seeds]
    assert max(Counter(games).values()) == 1
    phases = [(seed < TRAINING_START) + (seed < VALIDATION_START) for _, seed in games]
    assert phases == sorted(phases) and set(phases) == {0, 1, 2}
    assert {text for text, seed in games if seed < VALIDATION_START} == {str(result.policy.program)}
    assert phases.count(0) <= result.last.spent.total_episodes < 0.7 * 8 * (20 + 6 * 16)
    assert len({tuple(each.fitness.episodes.seeds) for each in result.last.population}) == 1


def test_recorded_scores_replay_exactly():
    result = evolve("2048", generations=4, **RACING)
    task = result.policy.task
    for episodes in (result.training, result.validation, result.held_out):
        assert task.play(result.policy.program, episodes.seeds) == episodes
    sizes = [each.program.size for each in result.sizes]
    assert sizes == sorted(set(sizes)) and result.policy.size in sizes


@pytest.mark.parametrize(
    ("limit", "column"),
    [("max_episodes", "total_episodes"), ("max_decisions", "total_decisions"), ("target", "best")],
)
def test_a_search_stops_at_its_first_generation_past_a_limit(limit, column):
    bound = evolve("2048", generations=6, **PAPER).logbook.select(column)[-1]
    values = evolve("2048", **PAPER, **{limit: bound}).logbook.select(column)
    assert max(values[:-1]) < bound <= values[-1]


def test_time_limits_count_from_the_resume(tmp_path):
    first = evolve("2048", out=tmp_path, minutes=0.002, **PAPER)
    assert resume(tmp_path).last.number == first.last.number
    assert resume(tmp_path, minutes=0.002).last.seconds >= first.last.seconds + 0.12


def test_an_observer_or_ctrl_c_stops_the_search_and_keeps_its_best(tmp_path):
    def interrupt(generation):
        if generation.number == 3:
            raise KeyboardInterrupt

    watched = evolve("2048", observer=lambda generation: generation.number == 3, **RACING)
    stopped = evolve("2048", out=tmp_path, observer=interrupt, **RACING)
    assert (watched.stopped_by, stopped.stopped_by) == ("observer", "interrupt")
    assert str(watched.policy) == (tmp_path / "best.policy").read_text()
    assert outcome(resume(tmp_path, generations=5)) == outcome(
        evolve("2048", generations=5, **RACING)
    )


def test_chapters_become_columns(tmp_path):
    stats = tools.MultiStatistics(
        size=tools.Statistics(lambda each: each.size),
        fitness=tools.Statistics(lambda each: each.fitness.values),
    )
    stats.register("max", np.max, axis=0)
    evolve("2048", out=tmp_path, generations=2, stats=stats, **PAPER)
    result = resume(tmp_path, generations=3, stats=stats)
    rows = list(csv.DictReader((tmp_path / "logbook.csv").read_text().splitlines()))
    assert [row["gen"] for row in rows] == ["0", "1", "2", "3"]
    assert int(rows[-1]["size.max"]) == max(each.size for each in result.last.population)
    assert result.logbook.chapters["size"].select("max") == [int(row["size.max"]) for row in rows]


def test_a_users_toolbox_replaces_parts(tmp_path):
    def all_left(individual):
        individual.become((individual.entries, "left"))
        return (individual,)

    toolbox = base.Toolbox()
    toolbox.register("mutate", all_left)
    settings = PAPER | {"mutation_rate": 1, "crossover_rate": 0, "elites": 0}
    result = evolve("2048", out=tmp_path, generations=1, toolbox=toolbox, **settings)
    assert {each.default for each in result.last.population} == {"left"}
    with pytest.raises(UserError, match="toolbox of its own"):
        resume(tmp_path, generations=2)
    with pytest.raises(UserError, match="same preset and options"):
        evolve("2048", toolbox=deap_xai.make_toolbox("2048", preset="paper"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ofspring": 3}, "did you mean 'offspring'"),
        ({"offspring": 0}, "offspring = 0"),
        ({"minutes": float("nan")}, "minutes"),
        ({"preset": "papr"}, "did you mean 'paper'"),
        ({"policy": "mage"}, "takes policy = rules"),
        ({"stop_at": 64}, "set options.stop_at"),
        ({"options.four_chance": 2}, "four_chance = 2"),
        ({"mutators.first_directoin": 1}, "did you mean 'first_direction'"),
        ({"properties": ["rughness"]}, "did you mean 'roughness'"),
        ({"ranking": ["mean(tile)"]}, "did you mean 'highest_tile'"),
        ({"race": [8, 4]}, "ascending"),
        ({"lookahead": 2}, "at most 1"),
        ({"preset": "paper", "selection": "lexicase"}, "shared_seeds"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(settings, message, tmp_path):
    with pytest.raises(UserError, match=message):
        evolve("2048", out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_folders_are_never_overwritten_or_shared(tmp_path):
    run = tmp_path / "run"
    evolve("2048", out=run, generations=1, **PAPER)
    before = {path: path.read_bytes() for path in run.rglob("*.*")}
    with pytest.raises(UserError, match="already holds a run"):
        evolve("2048", out=run, **PAPER)
    with pytest.raises(UserError, match="not empty"):
        evolve("2048", out=tmp_path, **PAPER)
    with locked(run), pytest.raises(UserError, match="in use"):
        resume(run)
    with pytest.raises(UserError, match="was run with offspring = 12"):
        resume(run, offspring=13)
    with pytest.raises(UserError, match="generations is the total"):
        resume(run, generations=0)
    with pytest.raises(UserError, match="cannot write to the folder"):
        evolve("2048", out=run / "best.policy" / "inner", **PAPER)
    with pytest.raises(UserError, match="holds no run"):
        resume(tmp_path / "typo")
    assert {path: path.read_bytes() for path in run.rglob("*.*")} == before


def test_a_damaged_checkpoint_falls_back_to_the_one_before(tmp_path, caplog):
    whole = evolve("2048", out=tmp_path, generations=4, checkpoint_seconds=0, **PAPER)
    latest = tmp_path / "checkpoint.json.gz"
    latest.write_bytes(latest.read_bytes()[:-9])
    assert outcome(resume(tmp_path)) == outcome(whole)
    assert "going on from generation 3" in caplog.text
    for path in tmp_path.glob("checkpoint*"):
        path.write_bytes(b"")
    with pytest.raises(UserError, match="no sound earlier checkpoint"):
        resume(tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["generations"] == 4


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(28, "No space left on device")

    def fill_disk(generation):
        if generation.number == 2:
            monkeypatch.setattr("os.fsync", no_space)

    with pytest.raises(UserError, match="No space left"):
        evolve(
            "2048", out=tmp_path, generations=5, checkpoint_seconds=0, observer=fill_disk, **PAPER
        )
    monkeypatch.undo()
    seen = []
    resumed = resume(tmp_path, observer=lambda generation: seen.append(generation.number))
    assert seen == [3, 4, 5] and outcome(resumed) == outcome(evolve("2048", generations=5, **PAPER))


def test_patience_ends_a_search_whose_leader_stands_still():
    scores = evolve("2048", patience=5, **PAPER).logbook.select("best")
    assert len(set(scores[-6:])) == 1 and len(set(scores[-7:])) > 1


def test_an_error_in_the_first_generation_leaves_the_folder_as_it_was(tmp_path):
    graphs = {"policy": "mage", "initial": 2, "episodes": 1, "workers": 1}
    for out in (tmp_path / "new", tmp_path):
        with pytest.raises(UserError, match="for rule lists"):
            evolve("CartPole-v1", out=out, metrics=["idle_entries"], **graphs)
        assert list(tmp_path.iterdir()) == []


def test_a_run_without_its_checkpoints_is_not_started_again(tmp_path):
    evolve("2048", out=tmp_path, generations=1, **PAPER)
    for path in tmp_path.glob("checkpoint*"):
        path.unlink()
    with pytest.raises(UserError, match="damaged or missing"):
        resume(tmp_path)


def test_a_stage_without_a_value_is_saved_and_resumed(tmp_path):
    settings = PAPER | {"stages": [{"until": 2, "options": {"stop_at": None}}]}
    evolve("2048", out=tmp_path, generations=1, **settings)
    assert resume(tmp_path, generations=2).settings.stages[0].options == {"stop_at": None}


def test_a_config_as_people_save_it(tmp_path):
    folder = tmp_path / "mes expériences"
    folder.mkdir()
    deap_xai.load_policy("zoo:2048-berger2024").save(folder / "départ.policy")
    text = '# Réglages\ntask = 2048\n\tstart = "départ.policy"\n[options]\nstop_at = "None"\n'
    (folder / "a.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    result = evolve(config=folder / "a.toml", out=folder / "été", generations=0, **PAPER)
    assert result.last.records[0]["best"] > 300 and result.policy.task.options.stop_at is None
