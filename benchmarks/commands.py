"""Wall time and memory of whole 2048 commands, on one worker and on two.

python -m benchmarks.commands
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil


def run(*arguments):
    """The command's seconds, and the most megabytes that any one of its processes held."""
    began, peak = time.perf_counter(), 0
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", "deap_xai", *arguments], **silent)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    assert process.returncode == 0, arguments
    print(f"{' '.join(arguments[:6])}: {seconds:.1f} s, {peak / 2**20:.0f} MB", flush=True)
    return seconds


def evolve(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        return run("evolve", "2048", *arguments, "--out", folder)


run("evaluate", "zoo:2048-berger2024", "--episodes", "1")  # Fills numba's cache.
run("evaluate", "zoo:2048-berger2024", "--episodes", "1")
run("evaluate", "zoo:2048-lookahead", "--episodes", "1")
evolve("--preset", "paper", "--seed", "0")
one, two = (evolve("--workers", count, "--seed", "0") for count in "12")
print(f"two workers: {one / two:.2f} times one")
