import json
import runpy
import signal
import subprocess
import sys
import time
from functools import partial
from unittest.mock import patch

import pytest

from deap_xai.cli import main
from deap_xai.core.measures import MEASURES
from deap_xai.search.variation import USER_MUTATORS

COMMAND = [sys.executable, "-m", "deap_xai"]
QUICK = [
    "--set",
    "lookahead=0",
    "--set",
    "episodes=16",
    "--set",
    "race=[4]",
    "--set",
    "fresh_seeds=4",
]
QUICK += ["--set", "validation_episodes=20", "--set", "checkpoint_seconds=0", "--generations", "40"]
QUICK += ["--set", "report=false"]
TINY = ["2048", "--preset", "paper", "--generations", "1", "--set", "report=false"]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in this process; gives its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["deap-xai", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return run


def test_evolve_then_every_command_on_the_run(cli, tmp_path):
    code, out, err = cli("evolve", "2048", "--preset", "paper", "--generations", 5)
    (run,) = (tmp_path / "runs").iterdir()
    result, text = json.loads((run / "result.json").read_text()), (run / "best.policy").read_text()
    assert code == 0 and text in out and "generation 5" in err and "held out" in out
    assert (result["generations"], result["evaluations"]) == (5, 450)
    assert {"training", "held_out", "size", "decisions", "seconds", "versions"} <= result.keys()
    assert cli("show", run)[1] == text
    scored = json.loads(cli("evaluate", run, "--json")[1])
    assert scored["mean"] == result["held_out"]["mean"]
    assert scored["decisions"] == sum(episode["steps"] for episode in scored["episodes"])
    later = json.loads(cli("evaluate", run, "--json", "--seed", 5, "--episodes", 2)[1])
    assert later["episodes"] == scored["episodes"][4:6]
    assert cli("export", run, "-o", "act.py")[0] == 0
    assert runpy.run_path("act.py")["act"]([[2, 2, 0, 0]] * 4) in range(4)
    assert "7 generations" in cli("resume", run, "--generations", 7)[1]


def test_options_change_an_evaluation(cli):
    arguments = ["--option", "illegal_move=skip", "--episodes", 4000, "--json"]
    result = json.loads(cli("evaluate", "zoo:2048-berger2024", *arguments)[1])
    assert result["mean"]["highest_tile"] == pytest.approx(643, abs=20)


def test_catalogues(cli):
    assert all(name in cli("tasks")[1] for name in ("2048", "CartPole-v1", "pong"))
    assert "can_move(a, b)" in cli("tasks", "2048")[1]
    assert "Berger" in cli("zoo")[1] and "Berger" in cli("show", "zoo:2048-berger2024")[1]
    for entry in json.loads(cli("zoo", "--json")[1]):
        assert {"name", "task", "size", "held_out", "origin"} <= entry.keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evolve", "2049"], "did you mean '2048'"),
        (["evolve", "Blackjack"], "blackjack is the Atari game, and Blackjack-v1"),
        (["evolve"], "name a task"),
        (["evolve", "2048", "--set", "elites"], "KEY=VALUE"),
        (["evolve", "2048", "--set", "elites=many"], "elites = 'many'"),
        (["evolve", "2048", "--config", "broken.toml"], "broken.toml: "),
        (["evolve", "2048", "--import", "missing.py"], "no such file"),
        (["evolve", "2048", "--import", "raises.py"], "raises.py:1"),
        (["evolve", "2048", "--workers", "0"], "workers"),
        (["evolve", "2048", "--set", "start=3"], "or zoo:NAME, not 3"),
        (["evolve", "Pendulum-v1"], "continuous"),
        (["evolve", "CartPole-v1", "--from", "zoo:2048-berger2024"], "plays 2048"),
        (["evaluate", "nothing.policy"], "cannot read nothing.policy"),
        (["evaluate", "zoo:berger2024"], "did you mean '2048-berger2024'"),
        (["evaluate", "zoo:2048-berger2024", "--episodes", "0"], "at least 1"),
        (["evaluate", "zoo:2048-berger2024", "--option", "stop=1"], "did you mean 'stop_at'"),
        (["export", "zoo:2048-berger2024", "-o", "no/such/folder.py"], "cannot write"),
        (["export", "zoo:2048-berger2024", "-o", "."], "cannot write"),
        (["evolve", "2048", "--set", "best=no"], "true or false"),
        (["evolve", "2048", "--set", "properties=mass,merges"], "as in [a, b]"),
        (["evolve", "2048", "--import", "./folder/mine"], "no such file"),
        (["resume", "."], "holds no run"),
    ],
)
def test_a_mistake_exits_2_with_one_message(cli, tmp_path, arguments, message):
    (tmp_path / "broken.toml").write_text("elites = ")
    (tmp_path / "raises.py").write_text("1 / 0")
    code, out, err = cli(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1) and message in err
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("code", "setting", "message"),
    [
        ("@mutator\ndef mine(rules, space): 1 / 0", "mutators.mine=999", "faulty.py:3"),
        ("@mutator\ndef mine(rules): pass", "mutators.mine=999", "mine(individual, space)"),
        ("@measure\ndef mine(rules, episodes): 1 / 0", "metrics=[mine]", "faulty.py:3"),
        ("@measure\ndef mine(rules, episodes): pass", "ranking=[mine]", "mine is None"),
    ],
)
def test_a_fault_in_users_code_is_no_traceback(cli, tmp_path, code, setting, message):
    (tmp_path / "faulty.py").write_text(f"from deap_xai import measure, mutator\n{code}")
    with patch.dict(MEASURES), patch.dict(USER_MUTATORS):
        status, _, err = cli("evolve", *TINY, "--import", "faulty.py", "--set", setting)
    sys.modules.pop("faulty", None)
    assert status == 2 and message in err


def test_a_start_outside_the_language_is_pointed_out(cli, tmp_path):
    formula = "action = best(mass(move) + merges(move))"
    (tmp_path / "start.policy").write_text(f'format = 1\ntask = "2048"\n{formula}')
    arguments = ["--from", "start.policy", "--set", "max_size=1", "--set", "initial=2"]
    code, _, err = cli("evolve", *TINY, *arguments, "--out", "run")
    assert code == 0
    assert all(each in err for each in ("has size 2", "overrules best", "uses mass, merges"))
    assert "minutes = 'soon'" in cli("resume", "run", "--set", "minutes=soon")[2]
    assert "starting" not in cli("evolve", *TINY, "--from", "zoo:2048-berger2024")[2]


def test_an_export_replaces_an_earlier_export_but_not_its_own_inputs(cli, tmp_path):
    inputs = {"a.policy": 'format = 1\ntask = "2048"\naction = up', "precious.py": "x = 1"}
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    for name, text in inputs.items():
        assert cli("export", "a.policy", "--import", "precious.py", "-o", name)[0] == 2
        assert (tmp_path / name).read_text() == text
    assert cli("export", "a.policy", "-o", "earlier.py")[0] == 0
    assert cli("export", "a.policy", "--import", "earlier.py", "-o", "earlier.py")[0] == 0


def test_a_closed_pipe_ends_a_command_quietly(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with start("show", "zoo:2048-berger2024") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_help_loads_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "evolve" in run.stdout and "typer" in loaded
    assert not loaded & {"numba", "cv2", "ale_py", "matplotlib", "scipy", "pandas"}


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and its children would too.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], preexec_fn=hear, **pipes)


def await_generation(process, run, number):
    log = run / "logbook.csv"
    while process.poll() is None and (not log.exists() or log.read_text().count("\n") < number + 2):
        time.sleep(0.005)


def test_a_search_outlives_the_reader_of_its_output(tmp_path):
    with start("evolve", *TINY, "--out", tmp_path) as process:
        process.stdout.close()
        process.stderr.close()
    assert json.loads((tmp_path / "result.json").read_text())["generations"] == 1


def test_ctrl_c_keeps_the_run_and_a_users_property_reaches_the_workers(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import deap_xai\n\n@deap_xai.line_property\ndef fours(line):\n    return line.count(4)\n"
    )
    arguments = [
        *QUICK,
        "--generations",
        100_000,
        "--set",
        "properties=[fours]",
        "--import",
        tmp_path / "mine.py",
    ]
    process = start("evolve", "2048", *arguments, "--workers", 2, "--out", tmp_path / "run")
    await_generation(process, tmp_path / "run", 2)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0 and "fours(move)" in out and "Traceback" not in err
    assert json.loads((tmp_path / "run" / "result.json").read_text())["stopped_by"] == "interrupt"
