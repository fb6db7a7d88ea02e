import pytest

import deap_xai
from deap_xai.core.seeds import seeded
from deap_xai.mage import Function, Place, library
from deap_xai.search.presets import build_toolbox, configure

QUICK = {
    "report": False,
    "options": {"max_frames": 400},
    "offspring": 6,
    "initial": 4,
    "held_out_episodes": 2,
    "workers": 1,
}


def test_the_paper_preset():
    task, settings = configure({"task": "Freeway", "preset": "paper", "growing_episodes": True})
    assert (task.options.sticky, task.options.max_frames, task.options.crop) == (
        0,
        36_000,
        (10, 74, 5, 84),
    )
    assert (settings.elites, settings.offspring, settings.tournament, settings.episodes) == (
        8,
        28,
        3,
        3,
    )
    assert (settings.generations, settings.minutes, settings.fresh_seeds) == (2500, 12_000, 0)
    assert [(stage.until, stage.options["max_frames"]) for stage in settings.stages] == [
        (500, 600),
        (1500, 2000),
    ]
    assert len(settings.functions) == 91


@pytest.mark.parametrize(
    "settings", [{"preset": "paper"}, {"stages": [{"until": 2, "options": {"max_frames": 200}}]}]
)
def test_a_resumed_run_equals_an_unbroken_one(settings, tmp_path):
    settings = QUICK | settings | {"validation_episodes": 0}
    whole = deap_xai.evolve("breakout", generations=4, **settings)
    deap_xai.evolve("breakout", generations=1, out=tmp_path / "run", **settings)
    resumed = deap_xai.resume(tmp_path / "run", generations=4)
    assert resumed.last.records == whole.last.records
    assert [each.dump() for each in resumed.last.population] == [
        each.dump() for each in whole.last.population
    ]
    assert deap_xai.load_policy(tmp_path / "run").program == whole.policy.program


def test_the_settings_bound_what_new_genes_use():
    given = {"functions": ["mean_grey", "add", "erode"], "constants": [7], "columns": 9}
    toolbox = build_toolbox(*configure({"task": "pong"}, given))
    genes = [gene for graph in toolbox.population(5) for gene in graph.genome.genes]
    assert len(genes) == 5 * 2 * 9
    assert {name for name, _ in genes} == set(given["functions"])
    assert {link for _, links in genes for link in links if isinstance(link, float)} == {7}
    with pytest.raises(deap_xai.UserError, match="did you mean 'erode'"):
        build_toolbox(*configure({"task": "pong", "functions": ["erod"]}))


def test_early_episodes_are_no_longer_than_the_users_cap():
    for given, frames in (({"objects": False}, [900]), ({"growing_episodes": True}, [600, 900])):
        _, settings = configure({"task": "pong", "options.max_frames": 900}, given)
        assert [stage.options["max_frames"] for stage in settings.stages] == frames


def test_the_settings_alone_decide_which_of_a_users_functions_join_the_terms(monkeypatch):
    def height(place: Place) -> float:
        return place[0]

    def first_graphs(*layers):
        toolbox = build_toolbox(*configure(*layers))
        with seeded(0):
            return "".join(str(toolbox.individual()) for _ in range(60))

    given = {"task": "pong", "options": {"max_frames": 400}}
    without = configure(given)[1].model_dump()
    plain = first_graphs(without)
    with monkeypatch.context() as patch:
        patch.setitem(library._REGISTRY, "height", Function.of(height))
        with_height = configure(given)[1].model_dump()
        assert "height(" in first_graphs(with_height)
        assert first_graphs(without) == plain
    with pytest.raises(deap_xai.UserError, match=r"unknown function 'height'.*--import"):
        first_graphs(with_height)
