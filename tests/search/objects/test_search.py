"""The search on objects, on short games."""

import random

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

import deap_xai
from deap_xai.core.playing import play_one
from deap_xai.explain.saliency import Probe, occlusion
from deap_xai.mage import Function, Image, Place, parse_graph
from deap_xai.mage.functions.objects import spot
from deap_xai.search.objects.formulas import to_formula, to_graph
from deap_xai.search.objects.lessons import Pupil, teach
from deap_xai.search.objects.operators import Terms
from deap_xai.search.objects.tidying import tidied
from deap_xai.search.presets import build_toolbox, configure
from deap_xai.tasks.atari.background import background_image, background_lines

QUICK = {
    "options": {"max_frames": 400},
    "initial": 5,
    "offspring": 4,
    "restart_after": 1,
    "lesson_decisions": 100,
    "trial_episodes": 2,
    "validation_episodes": 2,
    "held_out_episodes": 1,
    "workers": 1,
    "report": False,
}
FOLLOWER = """\
me = spot(frame4, background, 1, 65, 74, 76, 0, 255)
ball = nearest(frame4, background, me)
below = rows_below(ball, me)
far = column(ball)
right = -0.503 * below + 0.00001 * far - 1.51 * last_right
action = joystick(right=right, fire=-1)"""


@pytest.fixture(scope="module")
def pong():
    task, settings = configure({"task": "pong", "options": {"max_frames": 1200}})
    return task, settings, build_toolbox(task, settings)


@pytest.mark.parametrize(("game", "address"), [("pong", 51), ("freeway", 14)])
def test_discovery_finds_the_player_that_the_consoles_memory_holds(game, address):
    task, settings = configure({"task": game})
    env, rng, pairs = task.make_env(), random.Random(0), []
    env.reset(seed=1)
    for step in range(300):
        if step % 8 == 0:
            action = rng.choice([2, 3] if game == "pong" else [1, 1, 2])
        *_, frame, background, _, _, _ = task.inputs(env.step(action)[0])
        row, _ = spot(frame, background, *settings.player)
        pairs.append((row, env.unwrapped.ale.getRAM()[address]))
    seen = np.array([pair for pair in pairs[30:] if pair[0] == pair[0]])
    assert len(seen) > 200 and abs(np.corrcoef(seen.T)[0, 1]) > 0.95


def test_a_background_reads_back_from_its_lines():
    image = np.random.default_rng(0).choice(np.uint8([0, 87, 255]), (21, 84), p=[0.9, 0.05, 0.05])
    image = image.repeat(4, axis=0)
    assert (background_image(background_lines(image[10:50], 10))[10:50] == image[10:50]).all()


@pytest.mark.parametrize("line", ["row 0: 1x84", "rows 3-9: 1x83", "row 1: 256x84", "grey"])
def test_a_wrong_line_of_background_is_named(line):
    with pytest.raises(deap_xai.UserError, match=f"background.*{line}"):
        deap_xai.make_task("pong", background=[line])


def test_variation_keeps_graphs_small_readable_and_exportable(pong):
    task, _, toolbox = pong
    states = task.trace(parse_graph(FOLLOWER, task.schema), 1).states[40::90]
    random.seed(0)
    graph, functions = toolbox.individual(), set()
    for step in range(400):
        parent, text = graph, str(graph)
        (graph,) = toolbox.mutate(toolbox.clone(parent))
        assert str(parent) == text and graph.size <= 30
        assert to_graph(to_formula(graph), graph.schema) == graph
        functions |= {node.function for node in graph.nodes}
        if step % 40 == 39:
            policy = deap_xai.Policy.parse(str(deap_xai.Policy(task, graph)))
            assert policy.program == graph
            exec(deap_xai.export(policy), code := {})
            for state in states:
                given = np.array(state), state.previous_action
                assert code["act"](*given[: code["act"].__code__.co_argcount]) == policy.act(*given)
    assert functions >= {"spot", "nearest", "count", "row", "is_greater", "multiply"}


def test_the_last_action_reaches_the_engine_the_stock_stack_and_the_export(pong):
    task = pong[0].with_options(sticky=0.0)
    policy = deap_xai.Policy(task, parse_graph(FOLLOWER, task.schema))
    stock = task.play(policy.program, [1])
    assert task.for_search(0).play(policy.program, [1]) == stock
    assert task.for_search(50).play(policy.program, [1]) == stock
    exec(deap_xai.export(policy), code := {})
    env, actions, over = code["make_env"](), [0], False
    observation, _ = env.reset(seed=1)
    while not over:
        actions.append(code["act"](observation, actions[-1]))
        observation, _, _, over, _ = env.step(actions[-1])
    assert actions[1:] == task.trace(policy.program, 1).actions and len(set(actions)) == 3
    with pytest.raises(deap_xai.UserError, match="reads its last action"):
        policy.act(observation)


def test_tidying_drops_what_never_matters_and_rounds_the_rest(pong):
    task = pong[0]
    tidy = tidied(parse_graph(FOLLOWER, task.schema), task, 1)
    assert tidy.size == 5 and "column" not in str(tidy) and "-0.5 * thing_below" in str(tidy)


def test_a_users_function_joins_the_terms(pong):
    def brightness_at(frame: Image, place: Place) -> float:
        return float(frame[int(place[0]) - 1].mean()) if place[0] == place[0] else 0.0

    task, settings, _ = pong
    functions = [*task.schema.functions.values(), Function.of(brightness_at)]
    terms = Terms(task, task.schema.replace(functions=functions), settings.player, 30)
    random.seed(0)
    assert any("brightness_at(frame" in str(terms.random_graph()) for _ in range(150))


def test_a_lesson_teaches_the_chicken_to_cross():
    task, settings = configure({"task": "freeway", "options": {"max_frames": 1600}})
    terms, task = build_toolbox(task, settings).terms, task.for_search(100)
    before = Pupil(to_graph({}, terms.schema))
    after = teach(terms, task, 3000, (before, 0)).pupil
    scores = [
        play_one(task, False, (each.graph, [1])).means()["return"] for each in (before, after)
    ]
    assert scores[0] == 0 and scores[1] >= 3


def test_a_run_is_the_same_with_two_workers_and_when_resumed(tmp_path):
    whole = deap_xai.evolve("pong", generations=9, **QUICK | {"workers": 2})
    assert {record["round_kind"] for record in whole.last.records[:6]} == {"climb", "course"}
    deap_xai.evolve("pong", generations=3, out=tmp_path / "run", cache_mb=0, **QUICK)
    resumed = deap_xai.resume(tmp_path / "run", generations=9)
    assert resumed.last.records == whole.last.records
    assert resumed.last.notes["pupils"] == whole.last.notes["pupils"]
    assert deap_xai.load_policy(tmp_path / "run").program == whole.policy.program
    played = whole.policy.task.for_search(0).play(whole.policy.program, whole.training.seeds)
    assert played.measures == whole.training.measures


def test_a_run_goes_on_from_a_joystick_graph_with_its_options(pong):
    task = pong[0].with_options(crop=(13, 78, 2, 84))
    start = deap_xai.Policy(task, parse_graph(FOLLOWER, task.schema))
    result = deap_xai.evolve("pong", start=start, generations=0, **QUICK)
    assert result.policy.task.options.crop == (13, 78, 2, 84)
    assert result.settings.player == [1, 65, 74, 76, 0, 255]
    assert any("nearest" in str(each) for each in result.last.population)
    with pytest.raises(deap_xai.UserError, match="its own crop"):
        deap_xai.evolve("pong", start=start, options={"crop": [0, 84, 0, 84]})


def test_a_given_crop_moves_the_discovered_player_and_other_givens_change_nothing(pong):
    task, settings, _ = pong
    _, cropped = configure({"task": "pong", "options": {"crop": [13, 78, 2, 84]}})
    assert cropped.player[2] == settings.player[2] - 2
    given = {"options": {"background": task.options.background}, "player": settings.player}
    same, _ = configure({"task": "pong", "options": {"max_frames": 1200}}, given)
    assert same.options == task.options


def test_only_a_trial_can_meet_the_target():
    settings = QUICK | {"climb_frames": 100, "lesson_decisions": 0, "generations": 3}
    result = deap_xai.evolve("pong", target=0, **settings)
    assert result.last.records[0]["best"] == 0 and result.last.number == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"player": [60, 1, 70, 80, 0, 255]}, "player is .* rising pairs"),
        ({"player": [1, 2, 3]}, "player is"),
        ({"max_size": 10, "columns": 50}, "max_size is for a search on objects"),
        ({"task": "othello", "objects": True}, "board game"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, message):
    with pytest.raises(deap_xai.UserError, match=message):
        build_toolbox(*configure({"task": "pong"}, given))


def test_saliency_falls_on_things_and_not_on_the_background(pong):
    task = pong[0]
    policy = deap_xai.Policy(task, parse_graph(FOLLOWER, task.schema))
    states = task.trace(policy.program, 1).states[40::10]
    marked = 0
    for state in states:
        *_, frame, background, _, _, _ = task.inputs(state)
        salient = occlusion(Probe(policy, state)) != 0
        assert not (salient & ~binary_dilation(frame != background, np.ones((5, 5)))).any()
        marked += salient.any()
    assert marked


def test_a_copy_of_a_state_keeps_its_last_action(pong):
    task = pong[0]
    text = "right = -3 * last_right + 2\naction = joystick(right=right, fire=-1)"
    policy = deap_xai.Policy(task, parse_graph(text, task.schema))
    state = task.after(np.zeros((4, 84, 84), np.uint8), 2)
    assert policy.act(state) == policy.act(state.copy()) == 0 != policy.act(state, 0)
    with pytest.raises(deap_xai.UserError, match="reads its last action"):
        Probe(policy, np.array(state))


def test_simplify_drops_the_idle_terms_of_a_sum(pong):
    task = pong[0].with_options(max_frames=600)
    policy = deap_xai.Policy(task, parse_graph(FOLLOWER, task.schema))
    assert "e-05" not in deap_xai.simplify(policy, episodes=1, workers=1)["policy"]


@pytest.mark.parametrize(
    "given", [{"objects": False}, {"functions": ["add"]}, {"preset": "paper"}, {"columns": 9}]
)
def test_choosing_the_genes_gives_the_search_on_pixels(given):
    task, settings = configure({"task": "pong"}, given)
    assert not settings.objects and list(task.schema.inputs)[-1] == "frame4"


def test_the_report_marks_places_and_boxes(pong, tmp_path):
    text = FOLLOWER.replace("column(ball)", "count(frame4, background, me, -9, 9, -20, -2)")
    task = pong[0].with_options(max_frames=300)
    policy = deap_xai.Policy(task, parse_graph(text, task.schema))
    deap_xai.write_report(policy, tmp_path / "page.html", 1, workers=1)
    page = (tmp_path / "page.html").read_text()
    assert all(part in page for part in ("border-radius:0", "not there", "-0.503 below"))
    assert page.index("joystick") < page.index("87x84") and page.count("87x84") == 1
