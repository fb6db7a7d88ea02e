import json
import os
from statistics import fmean

import gymnasium
import numpy as np
import pytest
from deap import base, tools
from scipy.stats import mannwhitneyu

import deap_xai
from deap_xai.mage.library import registered
from deap_xai.search.variation import USER_MUTATORS
from tests.study.tiny import SETTINGS, VARIANTS, scores, tiny


@pytest.fixture
def run(tmp_path):
    return lambda out="study", workers=1, **changes: deap_xai.run_study(
        out=tmp_path / out, workers=workers, **tiny(**changes)
    )


def test_a_row_is_the_run_that_evolve_gives(run):
    study = run(first_seed=5)
    assert [(row["variant"], row["seed"]) for row in study.runs] == [
        (variant, seed) for variant in VARIANTS for seed in (5, 6, 7)
    ]
    row = study.runs[-1]
    policy = study.folder / row["policy"]
    alone = deap_xai.evolve("2048", seed=7, align=True, **SETTINGS)
    assert row["training"] == alone.training.means()["highest_tile"]
    assert row["held_out"] == deap_xai.evaluate(policy, 10)["mean"]["highest_tile"]
    assert (row["episodes"], row["generations"]) == (6 * (12 + 3 * 8), 3)
    repeated = deap_xai.evolve(config=policy.with_name("config.toml"), seed=7)
    assert policy.read_text() == str(alone.policy) == str(repeated.policy)


def test_statistics_come_from_the_rows(run):
    study = run(runs=6, variants=VARIANTS | {"still": {"mutation_rate": 0}})
    held_out = {}
    for row in study.runs:
        held_out.setdefault(row["variant"], []).append(row["held_out"])
    means = [fmean(values) for values in held_out.values()]
    assert [row["held_out_mean"] for row in study.summary] == pytest.approx(means)
    assert len(study.comparisons) == 3
    for row in study.comparisons:
        test = mannwhitneyu(held_out[row["variant"]], held_out[row["against"]])
        assert (row["held_out_u"], row["held_out_p"]) == (test.statistic, test.pvalue)
    lowest = min(study.comparisons, key=lambda row: row["held_out_p"])
    assert lowest["held_out_p_holm"] == pytest.approx(min(1, 3 * lowest["held_out_p"]))
    ends = [row["mean"] for row in study.curves if row["generations"] == 3]
    assert ends == pytest.approx([row["training_mean"] for row in study.summary])


def test_a_baseline_is_all_that_the_others_meet(run):
    study = run(baseline="aligned", variants=VARIANTS | {"still": {"mutation_rate": 0}})
    pairs = [(row["variant"], row["against"]) for row in study.comparisons]
    assert pairs == [("plain", "aligned"), ("still", "aligned")]


def test_a_budget_ends_each_run_within_a_generation_of_it(run):
    settings = {key: value for key, value in SETTINGS.items() if key != "generations"}
    study = run(
        settings=settings, budget={"episodes": 200}, variants={"a": {}, "b": {"episodes": 2}}
    )
    assert [row["episodes"] for row in study.summary] == [216, 200]
    assert [row["episodes"] for row in study.curves if row["variant"] == "a"][::100] == [72, 216]


def test_only_what_is_new_is_computed(run):
    assert (run().computed, run().computed, run(runs=4).computed) == (6, 0, 2)
    more = {"renamed": {}, "same": {"align": False}, "new": {"elites": 2}}
    grown = run(runs=4, variants=more)
    assert grown.computed == 4
    assert scores(grown.folder) == scores(run("fresh", runs=4, variants=more).folder)
    assert len(run(runs=2).runs) == 4


def test_a_changed_variant_is_not_mixed_with_its_old_runs(run, caplog):
    before = scores(run().folder)
    changed = VARIANTS | {"aligned": {"align": True, "episodes": 2}}
    study = run(variants=changed)
    assert "'aligned' on 2048 has changed" in caplog.text
    assert scores(study.folder) == scores(run("fresh", variants=changed).folder) != before
    assert run().computed == 0


def test_so_is_one_whose_code_changed(run, monkeypatch):
    variants = {"plain": {}, "mine": {"mutators.mine": 3}}
    monkeypatch.setitem(USER_MUTATORS, "mine", lambda individual, space: (individual,))
    assert (run(variants=variants).computed, run(variants=variants).computed) == (6, 0)
    monkeypatch.setitem(USER_MUTATORS, "mine", lambda individual, space: (space.random_rules(),))
    assert run(variants=variants).computed == 3


def test_a_users_toolbox_is_used_and_recognised(run):
    def variants(size):
        own, whole = base.Toolbox(), deap_xai.make_toolbox("2048", **SETTINGS)
        for toolbox in (own, whole):
            toolbox.register("select", tools.selTournament, tournsize=size)
        return {"part": {"toolbox": own}, "whole": {"toolbox": lambda task: whole}}

    study = run(variants=variants(5))
    alone = deap_xai.evolve("2048", toolbox=variants(5)["part"]["toolbox"], **SETTINGS)
    decisions = [row["decisions"] for row in study.runs if row["seed"] == 0]
    assert decisions == [alone.last.spent.total_decisions] * 2
    assert (run(variants=variants(5)).computed, run(variants=variants(4)).computed) == (0, 6)


def test_a_failed_run_stops_no_other_and_is_tried_again(run, tmp_path, monkeypatch):
    needed = tmp_path / "needed"
    monkeypatch.setitem(USER_MUTATORS, "reads", lambda each, space: (needed.read_text() or each,))
    variants = {"reads": {"mutators.reads": 99}, "plain": {}}
    study = run(variants=variants)
    assert [row["variant"] for row in study.runs] == ["plain"] * 3
    assert [row["seed"] for row in study.failures] == [0, 1, 2]
    assert "FileNotFoundError" in (study.folder / "tables.md").read_text()
    needed.touch()
    again = run(variants=variants)
    assert (again.computed, again.failures) == (3, [])


def test_a_study_in_which_every_run_fails_still_reports(run, monkeypatch):
    monkeypatch.setitem(USER_MUTATORS, "quits", lambda each, space: __import__("sys").exit(3))
    study = run(variants={"a": {"mutators.quits": 99}})
    assert (scores(study.folder), len(study.failures)) == ([], 3)


def test_workers_agree_with_one_process_and_outlive_a_crash(run, tmp_path, monkeypatch):
    monkeypatch.setitem(USER_MUTATORS, "redraw", lambda each, space: (space.random_rules(),))
    monkeypatch.setitem(USER_MUTATORS, "crash", lambda each, space: os._exit(1))
    monkeypatch.setattr("deap_xai.search.pool._LIVES", 1)
    variants = VARIANTS | {"mine": {"mutators.redraw": 1}}
    study = run(runs=1, workers=2, variants={"crash": {"mutators.crash": 99}} | variants)
    assert ["died" in row["error"] for row in study.failures] == [True]
    assert scores(study.folder) == scores(run("serial", runs=1, variants=variants).folder)


def test_a_run_cut_short_by_ctrl_c_is_not_kept(run, tmp_path, monkeypatch):
    def interrupt(individual, space):
        raise KeyboardInterrupt

    monkeypatch.setitem(USER_MUTATORS, "interrupt", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(variants={"plain": {}, "cut": {"mutators.interrupt": 99}})
    assert len(list(tmp_path.glob("study/runs/*/seed-*.json"))) == 1


def test_a_long_run_goes_on_from_its_checkpoint(run, tmp_path, monkeypatch):
    allowance = tmp_path / "allowance"

    def costly(individual, space):
        allowance.write_text(str(left := int(allowance.read_text()) - 1))
        assert left >= 0
        return (space.random_rules(),)

    monkeypatch.setitem(USER_MUTATORS, "costly", costly)
    settings = SETTINGS | {"checkpoint_seconds": 0, "generations": 6, "mutators.costly": 99}
    plan = {"runs": 1, "variants": {"a": {}}, "settings": settings}
    allowance.write_text("1000")
    whole = run("whole", **plan)
    most = str((1000 - int(allowance.read_text())) * 3 // 4)
    for failures in (1, 0):  # Neither attempt could finish from the start.
        allowance.write_text(most)
        study = run(**plan)
        assert (
            len(study.failures) == len(list(study.folder.glob("runs/*/*.unfinished"))) == failures
        )
    assert scores(study.folder) == scores(whole.folder)


@pytest.mark.parametrize("content", ["", '{"seed": 1', "[]", '{"seed": 1}'])
def test_a_damaged_run_is_done_again(run, content):
    study = run()
    before = scores(study.folder)
    (study.folder / study.runs[1]["policy"]).with_suffix(".json").write_text(content)
    assert (run().computed, scores(study.folder)) == (1, before)


@pytest.mark.parametrize("suffix", [".json", ".policy"])
@pytest.mark.parametrize(
    "tear", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:40] + bytes(len(b) - 40)]
)
def test_so_is_one_whose_file_was_torn(run, suffix, tear):
    study = run(runs=1)
    before, policy = scores(study.folder), study.folder / study.runs[1]["policy"]
    text, file = policy.read_text(), policy.with_suffix(suffix)
    file.write_bytes(tear(file.read_bytes()))
    assert (run(runs=1).computed, scores(study.folder), policy.read_text()) == (1, before, text)


def test_settings_without_effect_do_not_count(run):
    run(runs=1)
    idle = {"report": False, "cache_mb": 1, "checkpoint_seconds": 1, "mutators.tune": 0}
    assert run(runs=1, settings=SETTINGS | idle).computed == 0


def test_runs_that_predate_a_setting_serve_only_its_default(run):
    study = run(runs=1, variants={"plain": {}})
    (folder,) = (study.folder / "runs").iterdir()
    recipe = json.loads((folder / "recipe.json").read_text())
    del recipe["settings"]["align"], recipe["options"]["four_chance"]
    (folder / "recipe.json").write_text(json.dumps(recipe))
    record = json.loads((folder / "seed-0.json").read_text())
    record["versions"]["deap-xai"] = "0.0.1"
    (folder / "seed-0.json").write_text(json.dumps(record))
    folder.rename(folder.with_name("2048-earlier"))
    later = run(runs=1)
    assert later.computed == 1
    assert ["earlier" in row["policy"] for row in later.runs] == [True, False]
    assert "several versions" in (later.folder / "tables.md").read_text()


def test_our_own_functions_do_not_count_as_a_users_code(run):
    registered()  # Graph functions share names with words in a rule search's settings.
    study = run(runs=1, variants={"a": {"metrics": ["size", "move_entropy"]}})
    assert study.outcomes[0].arm.recipe.identity["code"] is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("runs.csv", "mine", "holds no study"),
        ("study.json", "{", "damaged"),
        ("study.json", json.dumps({"format": 2}), "format 2"),
    ],
)
def test_another_folder_is_left_alone(run, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(deap_xai.UserError, match=message):
        run(".")
    assert (tmp_path / name).read_text() == content


def test_a_users_environment_travels_to_a_worker_with_its_stages(run, monkeypatch):
    class Guess(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-1, 1, (1,))
        action_space = gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return self.step(0)[0], {}

        def step(self, action):
            reward = float(action == (getattr(self, "shown", 0) > 0))
            self.shown = self.np_random.uniform(-1, 1)
            return np.float32([self.shown]), reward, False, False, {}

    spec = gymnasium.envs.registration.EnvSpec("Guess-v0", Guess, max_episode_steps=5)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    settings = {"generations": 2, "initial": 6, "offspring": 4, "episodes": 2}
    settings |= {"validation_episodes": 0, "held_out_episodes": 5}
    settings |= {"stages": [{"until": 1, "options": {"max_steps": 2}}]}
    variants = {"rules": {}, "graph": {"policy": "mage"}}
    plan = {"tasks": ["Guess-v0"], "runs": 1, "settings": settings, "variants": variants}
    study = run(workers=2, **plan)
    assert (study.computed, study.failures, run(**plan).computed) == (2, [], 0)
    assert scores(study.folder) == scores(run("serial", **plan).folder)


def test_no_run_sees_what_another_left_in_an_operator(run):
    class Cooling:
        size = 9

        def __call__(self, individuals, k):
            self.size = max(1, self.size - 2)
            return tools.selTournament(individuals, k, self.size)

    toolbox = base.Toolbox()
    toolbox.register("select", Cooling())
    variants = {"mine": {"toolbox": toolbox}}
    alone = run("alone", variants=variants, first_seed=2, runs=1)
    assert scores(run(variants=variants).folder)[2:] == scores(alone.folder)
