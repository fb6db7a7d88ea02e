"""tests/scripts/test_fault_trials.py has whole runs that hang, here and in workers."""

import threading
import time

import pytest

from deap_xai import UserError
from deap_xai.core.watchdog import VARIABLE, Watch


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setenv(VARIABLE, "1.5")


def test_slow_steps_may_take_far_longer_than_the_limit_in_all():
    steps = []
    with Watch("Slow-v0", steps):
        for step in range(6):
            time.sleep(0.6)
            steps.append(step)
    assert len(steps) == 6


def test_a_blocked_step_is_located_though_it_retries_on_errors(caplog):
    message = r"Stuck-v0, step 2 hangs at .*test_watchdog.py:\d+: no answer in 1.5 s.*HANG_SECONDS"
    with pytest.raises(UserError, match=message), Watch("Stuck-v0", [0, 1]):
        while True:
            try:
                threading.Event().wait()
            except Exception:
                continue
    assert "Stuck-v0, step 2 is not answering" in caplog.text


@pytest.mark.parametrize("text", ["soon", "0", "nan"])
def test_a_bad_limit_is_named(monkeypatch, text):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(UserError, match=f"{VARIABLE} is a number"):
        Watch("Any-v0")
