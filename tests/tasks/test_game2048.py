from collections import Counter
from itertools import pairwise, product

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import deap_xai
from deap_xai import Policy, UserError, make_task
from deap_xai.core.episodes import Trace
from deap_xai.core.source import Source
from deap_xai.rules.model import Atom, Best, alone
from deap_xai.tasks.game2048.packing import packed, unpacked
from deap_xai.tasks.game2048.properties import STATE_PROPERTIES
from tests import plain_2048 as plain
from tests.rule_samples import arbitrary, grown

TASK = make_task("2048")
STRICT = make_task("2048", illegal_move="ends_game", stop_at=2048)
FORMULA = "score_gain(move) - 0.5 * mass_steepness(move) + 3.25 * empty_cells(move)"
TILES = [0, 0, 2, 2, 4, 8, 16, 128, 1024, 8192]


def read(text, task=TASK):
    return task.read(Source.parse(text))


def trace_of(states):
    return Trace(0, np.array(states), [0] * len(states), [0] * len(states))


def exported_act(task, program):
    scope = {}
    code = deap_xai.export(Policy(task, program))
    assert "import deap_xai" not in code and "from deap_xai" not in code
    exec(code, scope)
    return scope["act"]


def test_the_papers_figure_1():
    board = [[0, 0, 0, 2], [0, 0, 8, 2], [0, 4, 16, 4], [4, 8, 16, 128]]
    assert TASK.values(alone(Atom("score_gain", ("down",))), trace_of([board])) == [36]


def test_every_property_agrees_with_the_plain_reference():
    draw = np.random.default_rng(0).choice
    # Boards of few kinds of tile have long runs and many ties.
    boards = [draw(draw(TILES, kinds), (4, 4)).tolist() for kinds in (1, 2, 3, 5, 10, 30) * 10]
    boards.append([[0] * 4] * 4)
    for name, arity, *_ in TASK.vocabulary.properties:
        for moves in product(plain.MOVES, repeat=arity):
            values = TASK.values(alone(Atom(name, moves)), trace_of(boards)).tolist()
            assert values == [plain.ask(board, name, moves) for board in boards], (name, moves)


def test_every_exported_property_agrees_with_the_plain_reference():
    states = TASK.trace(read(f"action = best({FORMULA})"), 3).states[::60]
    for name, arity, *_ in TASK.vocabulary.properties:
        for moves in list(product(plain.MOVES, repeat=arity))[::3]:
            values = [int(plain.ask(state.tolist(), name, moves)) for state in states]
            tried = sorted(set(values))[:3]  # Each has its own action, and the rest play left.
            entries = [
                f"if {name}({', '.join(moves)}) == {value}: action = {action}"
                for value, action in zip(tried, plain.MOVES, strict=False)
            ]
            act = exported_act(STRICT, read("\nel".join(entries) + "\nelse: action = left"))
            assert list(map(act, states)) == [tried.index(v) if v in tried else 3 for v in values]


@pytest.mark.parametrize("task", [TASK, STRICT], ids=["skip", "ends_game"])
@pytest.mark.parametrize("seed", range(24))
def test_kernel_export_and_reference_agree_move_for_move(task, seed):
    rich = {"constants": True, "sums": True} if seed % 3 == 1 else {}
    program = arbitrary(task, seed) if seed % 3 == 2 else grown(task, seed, **rich)
    trace, act = task.trace(program, seed), exported_act(task, program)
    states = trace.states.tolist()
    for step, board in enumerate(states):
        move, entry = plain.decide(program, board, skip=task is TASK)
        assert plain.MOVES[trace.actions[step]] == move == plain.MOVES[act(trace.states[step])]
        assert trace.reasons["entry"][step] == entry
        after, points = plain.push(board, move)
        assert trace.rewards[step] == points
        if step + 1 < len(states):
            dealt = [plain.with_tile(after, cell, t) for cell in plain.empty(after) for t in (2, 4)]
            assert states[step + 1] in dealt
    assert task.act(program, trace) == trace.actions
    measures = task.play(program, [seed]).measures
    assert (measures["return"], measures["steps"]) == ([sum(trace.rewards)], [len(states)])
    assert measures["highest_tile"][0] >= max(map(max, after))


@pytest.mark.parametrize("extra", ["", " + 7 * largest_in_corner(move) - score_gains(move, left)"])
def test_lookahead_agrees_with_exact_fractions_and_the_export(extra):
    program = read(f"action = best({FORMULA}{extra}, lookahead=1)")
    game = TASK.trace(program, 5)
    trace = trace_of([*game.states[::90], *game.states[-6:]])  # The last ones risk a dead board.
    values, act = TASK.move_values(program.default, trace), exported_act(TASK, program)
    for board, row, action in zip(trace.states, values, TASK.act(program, trace), strict=True):
        exact = plain.move_values(program.default, board.tolist())
        expected = [float(exact.get(move, "nan")) for move in plain.MOVES]
        assert row == pytest.approx(expected, nan_ok=True)
        assert exact[plain.MOVES[action]] == max(exact.values())
        assert act(board) == action
    assert np.nanmin(values) < -1e6


@pytest.mark.parametrize("seed", range(12))
def test_counters_match_a_count_of_the_trace(seed):
    program = arbitrary(TASK, seed) if seed % 2 else grown(TASK, seed, 60)
    trace = TASK.trace(program, seed)
    counters = {k: v[0] for k, v in TASK.play(program, [seed], counters=True).counters.items()}
    steps = list(zip(trace.states.tolist(), trace.actions, trace.reasons["entry"], strict=True))
    credited = [
        [
            reward
            for (board, action, decided), reward in zip(steps, trace.rewards, strict=True)
            if (entry.action == plain.MOVES[action] or index == decided)
            and all(plain.holds(test, board) for test in clause)
        ]
        for index, entry in enumerate(program.entries)
        for clause in entry.clauses
    ]
    assert counters == {
        "actions": [trace.actions.count(action) for action in range(4)],
        "entries": [trace.reasons["entry"].count(each) for each in range(len(program.actions))],
        "clause_moves": list(map(len, credited)),
        "clause_rewards": list(map(sum, credited)),
    }


def test_games_open_with_two_twos_and_deal_fairly():
    task, program = make_task("2048", four_chance=0.2), read("action = down")
    dealt, places = Counter(), Counter()
    for seed in range(300):
        trace = task.trace(program, seed)
        assert sorted(trace.states[0].ravel())[-3:] == [0, 2, 2]
        for (board, following), action in zip(pairwise(trace.states), trace.actions, strict=False):
            after = np.array(plain.push(board.tolist(), plain.MOVES[action])[0])
            dealt[int((following - after).sum())] += 1
            if (after == 0).sum() == 5:
                places[int(following[after == 0].argmax())] += 1
    assert dealt[4] / dealt.total() == pytest.approx(0.2, abs=0.01)
    assert [places[n] / places.total() for n in range(5)] == pytest.approx([0.2] * 5, abs=0.02)


def test_the_2024_winner_scores_471():
    result = deap_xai.evaluate("zoo:2048-berger2024", 20_000, workers=1)
    assert result["mean"]["highest_tile"] == pytest.approx(471, abs=10)
    assert result["distinct_episodes"] > 19_000  # Some games end within three moves.


def test_play_stops_at_the_stop_tile():
    task = make_task("2048", stop_at=64)
    played = task.play(read(f"action = best({FORMULA})"), range(50))
    assert set(played.measures["highest_tile"]) == {64}


def test_play_from_a_given_board():
    board = [[1024, 1024, 0, 0], [0] * 4, [0] * 4, [0] * 4]
    played = STRICT.play(read("action = left"), [1], board=board)
    assert played.means() == {"return": 2048, "steps": 1, "highest_tile": 2048, "won": 1}
    assert TASK.trace(read("action = left"), 1, board=board).states[0].tolist() == board
    with pytest.raises(UserError, match="powers of two"):
        TASK.play(read("action = left"), [1], board=np.full((4, 4), 3))


def test_a_score_does_not_depend_on_earlier_play():
    first, second = (read(f"action = best({each})") for each in (FORMULA, "-disorder(move)"))
    alone_ = TASK.play(first, [7])
    TASK.play(second, range(5))
    assert TASK.play(first, [3, 7]).on([7]) == alone_


@pytest.mark.parametrize("options", [{}, {"illegal_move": "ends_game", "stop_at": 256}])
def test_the_gymnasium_environment_plays_the_kernels_games(options):
    env, task = gymnasium.make("deap_xai/2048-v0", **options), make_task("2048", **options)
    check_env(env.unwrapped)
    program = deap_xai.load_policy("zoo:2048-berger2024").program
    for seed in range(6):
        trace = task.trace(program, seed)
        board, _ = env.reset(seed=seed)
        for step, action in enumerate(trace.actions):
            assert (board == trace.states[step]).all()
            board, reward, over, _, _ = env.step(action)
            assert (reward, over) == (trace.rewards[step], step == len(trace.actions) - 1)


@pytest.fixture
def scratch_registry():
    before = dict(STATE_PROPERTIES)
    yield
    STATE_PROPERTIES.clear()
    STATE_PROPERTIES.update(before)


def test_users_add_properties_with_plain_functions(scratch_registry):
    @deap_xai.line_property
    def twos(line):
        return line.count(2)

    @deap_xai.board_property
    def top_row(board):
        return board[0].sum()

    @deap_xai.board_property
    def is_varied(board):  # Beyond numba, so it runs as plain Python.
        return len(Counter(board.ravel().tolist())) > 5

    task = make_task("2048")
    text = "if is_varied: action = best(top_row(move) - 3 * twos(move))\nelse: action = up"
    program = read(text, task)
    trace, act = task.trace(program, 1), exported_act(task, program)
    assert [act(board) for board in trace.states] == trace.actions
    assert set(trace.reasons["entry"]) == {0, 1}
    assert task.values(alone(Atom("twos")), trace).tolist() == [
        2 * (b == 2).sum() for b in trace.states
    ]


def test_a_property_may_be_compiled_already(scratch_registry):
    @deap_xai.board_property
    @numba.njit
    def corner(board):
        return board[0, 0]

    assert make_task("2048").values(alone(Atom("corner")), trace_of([np.full((4, 4), 8)])) == [8]


def test_a_property_that_goes_wrong_is_reported(scratch_registry):
    @deap_xai.board_property
    def per_gap(board):
        return 100 // int((board == 0).sum() - 3)

    @deap_xai.line_property
    def half(line):
        return sum(line) / 2

    task = make_task("2048")
    with pytest.raises(UserError, match="per_gap raised ZeroDivisionError"):
        task.play(read("action = best(per_gap(move))", task), range(3))
    with pytest.raises(UserError, match=r"half returned 0\.0"):
        task.move_values(Best(alone(Atom("half", ("move",)))), trace_of([np.eye(4, dtype=int) * 2]))
    with pytest.raises(UserError, match="taken"):
        deap_xai.line_property(STATE_PROPERTIES["roughness"].function)


def test_a_bitboard_holds_each_cells_level_in_reading_order():
    board = np.array([0, *(2**level for level in range(1, 16))]).reshape(4, 4)
    assert packed(board).tolist() == packed(board * 1.0).tolist() == [0xFEDC_BA98_7654_3210]
    assert (unpacked(packed([board, board.T])) == [board, board.T]).all()


@pytest.mark.parametrize("tile", [1, 3, -2, 0.5, 2**16, 2**17, np.nan, np.inf, None, "x"])
def test_a_board_with_a_cell_that_is_no_tile_is_refused(tile):
    with pytest.raises(UserError, match="powers of two"):
        packed([[tile, 0, 0, 0], *[[2, 0, 0, 0]] * 3])
