"""Wall time of a whole default 2048 run, on one worker and on two. It needs a quiet machine.

python -m benchmarks.workers
"""

import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from benchmarks.timing import timed


def seconds(*arguments):
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "deap_xai", "evolve", "2048", *arguments, "--out", folder]
        quietly = {"check": True, "capture_output": True}
        return timed(subprocess.run, command, clock=time.perf_counter, **quietly)[1]


seconds("--generations", "0")  # Fills numba's cache.
one, two = (seconds("--workers", count) for count in "12")
print(f"{one:.1f} s on one worker and {two:.1f} s on two: {one / two:.2f} times")
