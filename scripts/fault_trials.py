"""Breaks runs in many ways, and checks that each goes on to the result of an unbroken one.

    python -m scripts.fault_trials [--kills 50] [--seed 0]

No trial may hang, leave a process behind, change a result or lose more than a checkpoint interval.
The task is a tiny environment that misbehaves on request. Runs on Linux and macOS.
"""

import argparse
import gzip
import itertools
import json
import logging
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import psutil

import deap_xai
from deap_xai.search import checkpoint
from deap_xai.search.folder import Checkpoints

GENERATIONS = 40
SETTINGS = {"generations": GENERATIONS, "initial": 12, "offspring": 8, "elites": 3, "parents": 3}
SETTINGS |= {"episodes": 4, "fresh_seeds": 1, "race": [2], "warm_up": 0, "archive": True}
SETTINGS |= {"validation_episodes": 20, "held_out_episodes": 20, "report": False}
FAULTS = {
    "raises": "KeyError at",
    "nan": "reward that is NaN",
    "sleeps": "hangs at",
    "loops": "hangs at",
    "ignores_interrupts": "hangs and cannot be interrupted",
    "keeps_the_gil": "in misbehave",
}
"""What the environment can do wrong, and words that the user must then see."""
DEADLINE = 120


class Drift(gymnasium.Env):
    """Hold a drifting point at zero. The file that $FAULT_FILE names switches a fault on."""

    observation_space = gymnasium.spaces.Box(-99, 99, (2,), np.float64)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.point, self.wind = self.np_random.uniform(-1, 1, 2).tolist()
        switch = os.environ.get("FAULT_FILE", "")
        self.fault = os.path.exists(switch) and Path(switch).read_text()
        return np.array([self.point, self.wind]), {}

    def step(self, action):
        self.point += 0.2 * self.wind + 0.3 * (action - 1)
        reward = misbehave(self.fault) if self.fault else -abs(self.point)
        return np.array([self.point, self.wind]), reward, False, False, {}


def misbehave(fault):
    if fault == "raises":
        raise KeyError("wall")
    if fault == "sleeps":
        time.sleep(10**6)
    while fault == "loops":
        pass
    while fault == "ignores_interrupts":
        with suppress(BaseException):
            time.sleep(10**6)
    if fault == "keeps_the_gil":
        sum(itertools.repeat(0))
    return float("nan")


def search(folder, observer=None, **settings):
    """Start the run in `folder`, or go on with it."""
    if "Drift-v0" not in gymnasium.registry:
        gymnasium.register("Drift-v0", Drift, max_episode_steps=8)
    if Path(folder, "config.toml").exists():
        return deap_xai.resume(folder, observer=observer, **settings)
    return deap_xai.evolve("Drift-v0", out=folder, observer=observer, **SETTINGS | settings)


def child(folder, fault=None, at=None, most_bytes=None, **settings):
    """A run that prints its progress and how long its latest save took.

    After generation `at`, the disk or the environment fails.
    """
    encode, began, save_seconds = checkpoint.encode, [], 0.0
    checkpoint.encode = lambda *parts: began.append(time.monotonic()) or encode(*parts)

    def observe(state):
        nonlocal save_seconds
        if began:
            save_seconds = time.monotonic() - began.pop()
        print(state.number, state.seconds, save_seconds, flush=True)
        if state.number == at and fault:
            Path(os.environ["FAULT_FILE"]).write_text(fault)
        elif state.number == at:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    try:
        search(folder, observe, **settings)
    except deap_xai.UserError as error:
        sys.exit(f"error: {error}")


def outcome(folder):
    """Every result in a finished run's folder, without timings."""
    files = [*folder.rglob("*.policy"), folder / "logbook.csv", folder / "archive.jsonl"]
    found = {file.relative_to(folder): file.read_text() for file in files}
    found["result"] = json.loads((folder / "result.json").read_text()) | {"seconds": None}
    state = json.loads(gzip.decompress((folder / "checkpoint.json.gz").read_bytes()))
    return found | {"state": state | {"seconds": None}}


def require(holds, problem):
    if not holds:
        raise AssertionError(problem)


class Trials:
    """Each method is a trial, and raises AssertionError if it fails."""

    def __init__(self, home, seed=0):
        self.home, self.chance, self.count = Path(home), random.Random(seed), itertools.count()
        self.unbroken = self.home / "unbroken"
        search(self.unbroken, workers=1, checkpoint_seconds=0)
        self.expected = outcome(self.unbroken)

    def kills(self, victim, times, workers=None):
        """Kill the "main" process or a "worker" in the course of one run. Returns how often."""
        folder, process, landed = self._new_folder(), None, 0
        interval = self.chance.choice([0, 0, 0.03])
        for moment in sorted(self.chance.sample(range(GENERATIONS + 1), times)):
            if not process:
                count = workers or self.chance.choice([1, 2] if victim == "main" else [2, 4])
                process = self._start(folder, workers=count, checkpoint_seconds=interval)
            reached = [-1, 0.0, 0.0]
            if victim == "main" and self.chance.random() < 0.15:
                time.sleep(self.chance.random())  # While it starts up.
            else:
                while reached[0] < moment and (line := process.stdout.readline()):
                    reached = list(map(float, line.split()))
                time.sleep(self.chance.random() / 100)
            if process.poll() is not None:
                continue
            if victim == "worker":
                landed += self._kill_a_worker(process)
                continue
            process.kill()
            printed, _ = self._ended(process)
            landed += process.returncode == -signal.SIGKILL
            process, reached = None, list(map(float, printed.split()[-3:])) or reached
            saved = Checkpoints(folder).read() or {"seconds": 0}
            lost = reached[1] - saved["seconds"]
            apart = interval and max(interval, 10 * reached[2])  # As `checkpoint_seconds` promises.
            require(lost <= apart, f"lost {lost} s, with checkpoints every {apart} s")
        if process:
            messages = self._ended(process)[1]
            require(process.returncode == 0 and "Traceback" not in messages, messages)
            require(outcome(folder) == self.expected, f"{folder} has a wrong result")
        self._require_recovery(folder)
        return landed

    def full_disk(self, workers):
        """No file can grow past some size, from some generation on."""
        folder, at = self._new_folder(), self.chance.randrange(1, GENERATIONS)
        size = self.chance.randrange(1000)
        process = self._start(folder, at=at, most_bytes=size, workers=workers, checkpoint_seconds=0)
        self._require_failure(process, folder, at, "cannot write")

    def environment(self, fault, workers):
        """The environment goes wrong some generations after the last checkpoint."""
        folder, at = self._new_folder(), self.chance.randrange(1, GENERATIONS)
        # A process that has to be ended cannot save first, and keeps its last regular checkpoint.
        is_fatal = workers == 1 and fault in ("ignores_interrupts", "keeps_the_gil")
        interval = {"checkpoint_seconds": 0} if is_fatal else {}
        process = self._start(folder, fault=fault, at=at, workers=workers, **interval)
        self._require_failure(process, folder, at, FAULTS[fault])

    def truncations(self, cuts):
        """Cut each file of a finished run short, in `cuts` places. Returns the number of trials."""
        files = sorted(file for file in self.unbroken.rglob("*") if file.is_file())
        count = 0
        for file in files:
            whole = file.read_bytes()
            line_ends = [place + 1 for place, byte in enumerate(whole[:-1]) if byte == ord("\n")]
            places = [self.chance.choice(line_ends or [0]), 0]
            places += [self.chance.randrange(len(whole) or 1) for _ in range(cuts - 2)]
            for place in places[:cuts]:
                folder = shutil.copytree(self.unbroken, self._new_folder())
                cut = folder / file.relative_to(self.unbroken)
                cut.write_bytes(whole[:place])
                if cut.suffix == ".policy":
                    with suppress(deap_xai.UserError):
                        require(str(deap_xai.load_policy(cut)).encode() == whole, f"{cut} misread")
                redone = self._require_recovery(folder)
                require(redone <= 1, f"{cut} cost {redone} generations")
                count += 1
        return count

    def _new_folder(self):
        return self.home / f"run-{next(self.count)}"

    def _start(self, folder, **arguments):
        code = f"from scripts.fault_trials import child; child({str(folder)!r}, **{arguments!r})"
        variables = {"PYTHONHASHSEED": str(self.chance.randrange(1000))}
        variables["FAULT_FILE"] = f"{folder}.fault"
        if arguments.get("fault"):
            variables["DEAP_XAI_HANG_SECONDS"] = "2"
        return subprocess.Popen(
            [sys.executable, "-c", code],
            cwd=Path(__file__).parents[1],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,  # Or `readline` would hide later lines from `communicate`.
            start_new_session=True,
        )

    def _kill_a_worker(self, process):
        with suppress(psutil.Error, IndexError):  # The run may have just ended.
            children = psutil.Process(process.pid).children()
            workers = [each for each in children if "LokyProcess" in " ".join(each.cmdline())]
            self.chance.choice(workers).kill()
            return 1
        return 0

    def _ended(self, process):
        """Its output. The pipes close only when every process that it started has gone too."""
        try:
            return [text.decode() for text in process.communicate(timeout=DEADLINE)]
        except subprocess.TimeoutExpired:
            problem = "it hangs" if process.poll() is None else "it left a process behind"
            os.killpg(process.pid, signal.SIGKILL)
            raise AssertionError(problem) from None

    def _require_failure(self, process, folder, at, words):
        messages = self._ended(process)[1]
        require(process.returncode and words in messages and "Traceback" not in messages, messages)
        require(not (folder / "result.json").exists(), f"{folder} claims a result")
        redone = self._require_recovery(folder)
        require(redone <= GENERATIONS - at, f"{folder} lost generations before {at}")

    def _require_recovery(self, folder):
        """Finish the run here. Returns the number of generations that this took."""
        generations = []
        search(folder, generations.append, workers=1)
        require(outcome(folder) == self.expected, f"{folder} has a wrong result")
        return len(generations)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("deap_xai").setLevel(logging.ERROR)
    home = tempfile.mkdtemp(prefix="fault-trials-")  # It stays if a trial fails.
    trials, landed = Trials(home, arguments.seed), {"main": 0, "worker": 0}
    while sum(landed.values()) < arguments.kills:
        victim = min(landed, key=landed.get)
        landed[victim] += trials.kills(victim, 5)
    print(f"Passed: {landed['main']} kills of the main process, and {landed['worker']} of a worker")
    print(f"Passed: {trials.truncations(5)} truncated files")
    for workers in (1, 2):
        trials.full_disk(workers)
        print(f"Passed: a full disk, with {workers} worker(s)")
        for fault in FAULTS:
            trials.environment(fault, workers)
            print(f"Passed: the environment's fault {fault!r}, with {workers} worker(s)")
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
