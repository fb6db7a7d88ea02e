import functools
import os
import signal
import threading
import time

import psutil
import pytest

from deap_xai import Pool, UserError
from deap_xai.core.portable import Portable


def test_results_keep_their_order_and_errors_their_message():
    def refuse(item):
        raise UserError(f"no {item}")

    with Pool(3) as pool:
        assert pool.map(lambda item: item * item, range(200)) == [n * n for n in range(200)]
        assert pool.map(str, []) == []
        assert len(set(pool.map(lambda item: os.getpid(), range(3))) - {os.getpid()}) == 3
        with pytest.raises(UserError, match="no 7"):
            pool.map(refuse, [7])
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            pool.map(lambda item: 1 / item, [0])
        assert pool.map(abs, [-1]) == [1]


def test_a_dead_worker_is_replaced_and_its_work_redone(tmp_path):
    def die_once(item):
        if item == 11 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    with Pool(2) as pool:
        assert pool.map(die_once, range(30)) == list(range(30))
    assert (tmp_path / "died").exists()


def test_code_that_a_worker_cannot_load_is_named(monkeypatch):
    helper = functools.cache(lambda item: item)  # Pickled by name, as it would be in a script.
    helper.__module__, helper.__qualname__ = "__main__", "cached_helper"
    monkeypatch.setattr("__main__.cached_helper", helper, raising=False)
    with Pool(2) as pool, pytest.raises(UserError, match=r"cannot load your code.*cached_helper"):
        pool.map(helper, [1])


def test_work_that_always_crashes_is_reported():
    with Pool(2) as pool, pytest.raises(UserError, match="died on the same work"):
        pool.map(os._exit, [1])


def test_short_work_starts_no_process():
    with Pool() as pool:
        assert set(pool.map(lambda item: os.getpid(), range(1000))) == {os.getpid()}


def test_what_cannot_travel_gives_a_named_error():
    stuck = Portable()
    stuck.lock = threading.Lock()
    with Pool(2) as pool, pytest.raises(UserError, match=r"cannot be sent to a worker.*lock"):
        pool.map(id, [stuck])


def test_workers_that_start_late_are_prepared_and_their_wait_is_counted(monkeypatch):
    def job(item):
        time.sleep(0.03)
        return os.getpid(), os.environ.get("PREPARED") == str(os.getpid())

    monkeypatch.setattr("deap_xai.search.pool._PATIENCE", 0.1)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setenv("PREPARED", "")
    with Pool() as pool:
        pool.prepare(lambda: os.environ.update(PREPARED=str(os.getpid())))
        before = pool.preparing_seconds
        places, prepared = zip(*pool.map(job, range(12)), strict=True)
    assert len(set(places)) == 3 and all(prepared) and pool.preparing_seconds > before


def test_a_worker_that_ignores_sigterm_is_still_stopped():
    def deafen(item):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        return os.getpid()

    with Pool(2) as pool:
        (worker,) = pool.map(deafen, [0])
    assert not psutil.pid_exists(worker)
