import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import deap_xai
from deap_xai.mage import Image, Schema, random_graph
from deap_xai.mage.draw import to_networkx
from deap_xai.report import plots
from deap_xai.report.graph_layout import WIDTH, layout
from tests.report import samples


def fresh():
    return Figure().add_subplot()


def curves(axes):
    return {line.get_label(): list(np.ravel(line.get_ydata())) for line in axes.lines}


def test_a_runs_plots_draw_its_figures_on_the_given_axes():
    small = {"initial": 20, "offspring": 8, "held_out_episodes": 5, "workers": 1}
    result = deap_xai.evolve(
        "2048", preset="paper", generations=3, metrics=["move_entropy"], **small
    )
    log, axes = result.logbook, fresh()
    assert plots.plot_learning(axes, log) is axes
    assert curves(axes) == {"leader": log.select("best"), "population mean": log.select("mean")}
    assert list(plots.logged(log)) == ["size", "move_entropy"]
    drawn = curves(plots.plot_logged(fresh(), log, "move_entropy"))
    assert drawn["leader"] == log.select("best_move_entropy")
    with pytest.raises(deap_xai.UserError, match="did you mean 'size'"):
        plots.plot_logged(fresh(), log, "sise")
    trained = [each.fitness.episodes.means()["highest_tile"] for each, _ in result.sizes]
    assert curves(plots.plot_sizes(fresh(), result.summary()))["training"] == trained


def test_a_long_log_is_thinned_and_keeps_its_last_generation():
    log = [{"gen": n, "best": n, "mean": None} for n in range(12_345)]
    leader = curves(plots.plot_learning(fresh(), log))["leader"]
    assert len(leader) <= 1000 and leader[-1] == 12_344


def test_a_policys_plots():
    bars = plots.plot_actions(fresh(), {"actions": {"stay": 0.25, "go": 0.75}}).patches
    assert [bar.get_width() for bar in bars] == [0.75, 0.25]
    axes = plots.plot_saliency(fresh(), np.zeros((1, 3), np.uint8), np.array([[1.0, 0, -1]]))
    supports, neutral, against = axes.images[0].get_array()[0].tolist()
    assert supports[0] > supports[2] and against[2] > against[0] and neutral == [0, 0, 0]
    labels = [
        text.get_text()
        for text in plots.plot_graph(fresh(), samples.cartpole_graph().program).texts
    ]
    assert {"pole_angle", "lean\nadd(_, _)", "push_left(0)", "push_right"} < set(labels)


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_boxes_never_overlap_and_edges_run_rightwards_past_them(seed):
    random.seed(seed)
    flow = to_networkx(random_graph(Schema({"view": Image, "x": float}, ["a", "b", "c"])))
    heights = {name: random.choice([40, 110]) for name in flow}
    placed = layout(flow, heights)
    for a, b in combinations(flow, 2):
        (x, y), (u, v) = placed.places[a], placed.places[b]
        assert abs(x - u) > WIDTH or abs(y - v) > (heights[a] + heights[b]) / 2
    for route in placed.routes.values():
        assert all(x < u for (x, _), (u, _) in pairwise(route))
        for name, (left, middle) in placed.places.items():
            assert all(x != left or abs(y - middle) > heights[name] / 2 for x, y in route[1:-1])
    assert all(
        heights[n] / 2 <= y <= placed.height - heights[n] / 2 for n, (_, y) in placed.places.items()
    )
