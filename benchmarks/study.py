"""The share of a study of tiny runs that is spent outside the runs.

python -m benchmarks.study [--runs 1000] [--workers 1]

The whole command is timed, with its start-up, statistics, plots and files.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=1000)
parser.add_argument("--generations", type=int, default=10)
parser.add_argument("--workers", type=int, default=1)
arguments = parser.parse_args()

STUDY = f"""
tasks = ["2048"]
runs = {arguments.runs // 2}
budget.generations = {arguments.generations}
settings = {{preset = "paper", held_out_episodes = 100}}
variants.baseline = {{}}
variants.align = {{align = true}}
"""

with TemporaryDirectory() as folder:
    Path(folder, "study.toml").write_text(STUDY)
    command = [sys.executable, "-m", "deap_xai", "study", "study.toml", "--out", "out"]
    command += ["--workers", str(arguments.workers)]
    walls = []
    for _ in ("new", "finished"):
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        walls.append(time.perf_counter() - began)
    files = Path(folder).glob("out/runs/*/seed-*.json")
    inside = [json.loads(file.read_bytes())["total_seconds"] for file in files]

outside = 1 - sum(inside) / arguments.workers / walls[0]
print(f"{len(inside)} runs of {1000 * sum(inside) / len(inside):.0f} ms in {walls[0]:.1f} s")
print(f"outside the runs: {outside:.1%}; the finished study again: {walls[1]:.1f} s")
