"""Every example in the docs runs: a page's blocks in order, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deap_xai import Policy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    """A block that opens with `# name.py` is saved under that name; `console` blocks are run."""
    script, commands = [], []
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "console":
            commands += re.findall(r"^\$ (.*)", code, re.M)
        elif saved := re.match(r"# ([\w-]+\.(?:py|toml))\n", code):
            (tmp_path / saved[1]).write_text(code)
        elif language == "python" and code.startswith("format = 1"):
            assert Policy.parse(code).size > 0
        elif language == "python":
            script.append(code)
    if script:
        (tmp_path / "example.py").write_text("\n".join(script))
        commands.append("python example.py")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in commands:
        run = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, f"{command}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_reference_is_up_to_date():
    run = subprocess.run(
        [sys.executable, ROOT / "scripts" / "reference.py"], capture_output=True, text=True
    )
    assert run.stdout == (ROOT / "docs" / "reference.md").read_text(), "run scripts/reference.py"
