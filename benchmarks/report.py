"""The time and size of pages. Each is made by a fresh process, start-up included.

python -m benchmarks.report [--workers N] [NAME ...]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deap_xai.tasks.policy import ZOO

ENDLESS = """format = 1
task = "breakout"
light = mean_grey(frame4)
edges = sobel(frame4)
spot = brightest_column_relative(edges)
action = argmax(noop=light, fire=-1, right=spot, left=0.5)
"""
"""It never serves the ball, so each game lasts all 108,000 frames."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help='zoo names, policy files, run folders or "endless"')
parser.add_argument("--workers", type=int)
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    page, endless = Path(folder, "page.html"), Path(folder, "endless.policy")
    endless.write_text(ENDLESS)
    files = {file.stem: file for file in [*sorted(ZOO.glob("*.policy")), endless]}
    print(f"{'policy':32}{'wall s':>8}{'CPU s':>8}{'MB':>7}")
    for name in arguments.names or files:
        command = [sys.executable, "-m", "deap_xai", "explain", files.get(name, name), "-o", page]
        command += ["--workers", str(arguments.workers)] if arguments.workers else []
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - began
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        print(f"{name:32}{wall:8.1f}{cpu:8.1f}{page.stat().st_size / 1e6:7.2f}", flush=True)
