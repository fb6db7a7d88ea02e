import json

import numpy as np
import pytest
from scipy import stats

from deap_xai import UserError, analyse_population, compare, evolve, resume
from deap_xai.explain.populations import correlation, pairwise, regression
from deap_xai.report.population_plots import population_figure
from tests.explain.samples import policy, rules
from tests.explain.test_hooks import SMALL


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return evolve("2048", out=tmp_path_factory.mktemp("run"), archive=True, **SMALL)


@pytest.fixture(scope="module")
def analysis(run):
    return analyse_population(run.folder, 5, sample=8, workers=1)


def test_the_archive_holds_every_policy_scored_even_across_a_resume(run, tmp_path):
    text = (run.folder / "archive.jsonl").read_text()
    entries = list(map(json.loads, text.splitlines()))
    assert [entry["gen"] for entry in entries] == [0] * 20 + sorted([1, 2, 3, 4] * 14)
    assert max(entry["training"] for entry in entries) == max(run.logbook.select("max"))
    evolve("2048", out=tmp_path, archive=True, **SMALL | {"generations": 2})
    resume(tmp_path, generations=4)
    assert (tmp_path / "archive.jsonl").read_text() == text


def test_matrices_agree_with_compare(run, analysis):
    options = run.policy.task.options.model_dump()
    first, second = (policy(analysis["policies"][i]["program"], **options) for i in (1, 6))
    pair = compare(first, second, 5, workers=1)
    for name in ("nted", "mcs_distance", "literal_distance", "move_entropy_distance"):
        assert analysis["matrices"][name][1][6] == pytest.approx(pair[name])
    scores = [analysis["policies"][i]["score"] for i in (1, 6)]
    assert scores[0] - scores[1] == pytest.approx(pair["score_difference"]["mean"])
    for matrix in map(np.array, analysis["matrices"].values()):
        assert (matrix == matrix.T).all() and not matrix.diagonal().any()


def test_a_result_and_its_folder_give_the_same_analysis(run, analysis):
    again = analyse_population(run, 5, sample=8, workers=1)
    assert json.loads(json.dumps(again, allow_nan=False)) == analysis


def test_the_figure_shows_every_pair_and_every_policy(analysis):
    panels = {axes.get_xlabel(): axes for axes in population_figure(analysis).axes}
    pairs, policies = (panels[name].collections[0].get_offsets() for name in ("nted", "size"))
    assert len(pairs) == 28
    assert stats.pearsonr(*pairs.T)[0] == pytest.approx(analysis["distances"]["nted"]["pearson"])
    assert policies.tolist() == [[each["size"], each["score"]] for each in analysis["policies"]]


def test_pairwise():
    values = np.array([0, 1, 5, 11, 2])
    assert (pairwise(lambda a, b: abs(a - b), values) == abs(values[:, None] - values)).all()


def test_correlation_and_regression():
    x, y, error = np.random.default_rng(0).normal(size=(3, 40))
    assert correlation(x, y)["spearman"] == pytest.approx(stats.spearmanr(x, y)[0])
    assert correlation(x, np.ones(40)) == {"pearson": None, "spearman": None}
    exact = regression({"x": x, "y": y}, 3 + 2 * x - y)
    assert exact["coefficients"] == pytest.approx({"x": 2, "y": -1})
    assert (exact["intercept"], exact["r_squared"]) == pytest.approx((3, 1))
    noisy = regression({"x": x}, x + error)
    assert noisy["r_squared"] == pytest.approx(stats.linregress(x, x + error).rvalue ** 2)


def test_bad_populations_are_named():
    with pytest.raises(UserError, match="archive = true"):
        analyse_population(evolve("2048", **SMALL))
    with pytest.raises(UserError, match="at least two"):
        analyse_population([rules()])
    with pytest.raises(UserError, match="did you mean 'nted'"):
        analyse_population([rules(), rules()], distances=["ntd"])
