"""CPU time and peak memory of every command, at one size and at ten times it, as a table.

python -m benchmarks.scaling [ROW ...]

Each row has a fresh process and one worker. It does its job at the least size, which gives the
start-up, and then at the two sizes, which gives the work alone. A process before it fills the
caches on disk.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.workloads import ROWS

_HEADINGS = "Row", "Size", "Start-up (s)", "Work (s)", "At 10× (s)", "Growth", "Of the job", "MB"
_CACHES = "PYTHONPYCACHEPREFIX", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"
_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


def measure(name, folder, sizes):
    """In the row's own process: each size's seconds, megabytes so far, and amount of work."""
    row, figures, before = ROWS[name], [], 0.0
    os.chdir(folder)
    for size in sizes:
        amount = row.job(size) or size**row.power
        now, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures.append((now - before, peak / _MEGABYTE, amount))
        before = now
    Path("figures.json").write_text(json.dumps(figures))


def measured(name, *sizes):
    with TemporaryDirectory() as folder:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
        if ROWS[name].first_start:
            environment |= {cache: str(Path(folder, cache)) for cache in _CACHES}
        code = f"from benchmarks.scaling import measure; measure({name!r}, {folder!r}, {sizes})"
        done = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{name} failed:\n{done.stderr}")
        return json.loads(Path(folder, "figures.json").read_text())


def cells(name):
    row = ROWS[name]
    if not row.first_start:
        measured(name, row.least)
    larger = (row.usual, 10 * row.usual) if row.usual else ()
    (start, least_peak, _), *sizes = measured(name, row.least, *larger)
    if not sizes:
        return f"`{name}`", "", f"{start:.1f}", "", "", "", "", f"{least_peak:.0f}"
    (usual, peak, amount), (large, large_peak, large_amount) = sizes
    return (
        *(f"`{name}`", f"{row.usual:,} {row.grows}", f"{start:.1f}", f"{usual:.2f}"),
        *(f"{large:.2f}", f"{large / usual:.1f}", f"{large_amount / amount:.0f}"),
        f"{peak:.0f}, {large_peak:.0f}",
    )


def print_row(texts):
    print(f"| {' | '.join(texts)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    names = parser.parse_args().rows or list(ROWS)
    if strangers := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row {strangers[0]!r}; --help lists them")
    print_row(_HEADINGS)
    print_row(["---"] * 2 + ["---:"] * (len(_HEADINGS) - 2))
    for name in names:
        print_row(cells(name))
