import subprocess
import sys
from pathlib import Path

from benchmarks.workloads import ROWS, graph, rules
from deap_xai import Policy
from deap_xai.cli import app


def test_every_command_has_a_row():
    assert {command.callback.__name__ for command in app.registered_commands} <= ROWS.keys()


def test_made_policies_have_the_size_asked_for():
    assert Policy.parse(f"format = 1\n{rules(150)}").size == 150
    assert Policy.parse(f"format = 1\n{graph(200)}").size == 201


def test_a_row_can_be_run_by_name():
    command = [sys.executable, "-m", "benchmarks.scaling", "export-graph"]
    text = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    headings, _, row = (line.split(" | ") for line in text.splitlines())
    assert len(row) == len(headings)
    assert row[:2] == ["| `export-graph`", "30 nodes"]
