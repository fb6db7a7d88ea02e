import threading
from pathlib import Path

import pytest
from deap import base

import deap_xai
from deap_xai.study.plan import arms_of, read_plan
from tests.study.tiny import tiny


def locked_toolbox():
    toolbox = base.Toolbox()
    toolbox.register("select", print, threading.Lock())
    return toolbox


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": []}, "tasks"),
        ({"tasks": [2048, "2048"]}, "2048 twice"),
        ({"tasks": ["2049"]}, "did you mean '2048'"),
        ({"runs": 0}, "runs = 0"),
        ({"runs": 10**9}, "10000"),
        ({"variants": {}}, "variants"),
        ({"variants": {"a": 3}}, "variants.a"),
        ({"variants": {"a\nb": {}}}, "one line"),
        ({"variants": {str(n): {} for n in range(1001)}}, "at most 1,000"),
        ({"variants": {"a": {"elite": 3}}}, "variant 'a' on 2048: .*did you mean 'elites'"),
        ({"variants": {"a": {"mutators.rotat": 1}}}, "did you mean 'rotate'"),
        ({"variants": {"a": {"seed": 3}}}, "first_seed"),
        ({"variants": {"a": {"generations": "none"}}}, "never end"),
        ({"variants": {"a": {"start": "nowhere.policy"}}}, "cannot read"),
        ({"variants": {"a": {"start": 3}}}, "start is a policy file"),
        ({"variants": {"a": {"toolbox": "mine"}}}, "a DEAP toolbox"),
        ({"variants": {"a": {"toolbox": locked_toolbox()}}}, "travel to a worker.*lock"),
        ({"variant": {}}, "did you mean 'variants'"),
        ({"generations": 3}, r"under \[settings\]"),
        ({"baseline": "plan"}, "did you mean 'plain'"),
        ({"budget": {"episode": 9}}, "did you mean 'episodes'"),
        ({"budget": {"episodes": 9, "decisions": 9}}, "at most 1 item"),
        ({"budget": {"episodes": 9}}, "generations would break the common budget"),
        ({"workers": 0}, "at least 1"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(deap_xai.UserError, match=message):
        deap_xai.run_study(out=tmp_path / "study", **tiny(**changes))
    assert not (tmp_path / "study").exists()


def test_a_budget_replaces_the_presets_limits():
    plan = read_plan(tiny(settings={"preset": "paper"}, budget={"decisions": 500}))
    for arm in arms_of(plan, Path()):
        assert (arm.recipe.settings.generations, arm.recipe.settings.max_decisions) == (None, 500)


def test_a_starting_policy_is_found_beside_the_study_file(tmp_path):
    policy = deap_xai.load_policy("zoo:2048-berger2024")
    policy.save(tmp_path / "mine.policy")
    starts = {"file": "mine.policy", "zoo": "zoo:2048-berger2024", "object": policy}
    plan = read_plan(tiny(variants={name: {"start": start} for name, start in starts.items()}))
    assert {arm.recipe.settings.start for arm in arms_of(plan, tmp_path)} == {str(policy)}
