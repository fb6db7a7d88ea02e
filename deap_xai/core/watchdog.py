"""Ends a call into an environment that never returns, however slow the calls that do return."""

import faulthandler
import logging
import os
import signal
import threading
import time
import traceback
from collections.abc import Sized
from functools import cache
from types import TracebackType

from deap_xai.core.errors import UserError, place

VARIABLE = "DEAP_XAI_HANG_SECONDS"
FATAL_SIGNAL = getattr(signal, "SIGVTALRM", None)
"""Ends a process whose hung call cannot be interrupted. Windows has none, and goes unwatched."""
ADVICE = f"If it is only slow, set the environment variable {VARIABLE} higher"

log = logging.getLogger("deap_xai")
_CORES = os.cpu_count() or 1
_watches: set["Watch"] = set()


class _Hung(BaseException):
    """Not an `Exception`, so that an environment's own retry loop lets it through."""


class Watch:
    """A `with` block that raises `UserError` if `steps` stops growing for five minutes.

    Time is counted in a thread's ticks, so a suspended process does not look hung.
    """

    def __init__(self, what: str, steps: Sized = ()) -> None:
        self.what, self.steps, self.limit = what, steps, _limit(os.environ.get(VARIABLE, "300"))
        self.thread, self.seen, self.stalled = threading.get_ident(), -1, 0.0

    def __enter__(self) -> None:
        if FATAL_SIGNAL:
            _start()
            if self.thread == threading.main_thread().ident:
                _listen()
            _watches.add(self)
            _set_backstop()

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if FATAL_SIGNAL:
            _watches.discard(self)
            _set_backstop()
        if isinstance(error, _Hung):
            where = place(traceback.extract_tb(trace)[:-1])
            raise UserError(f"{self} hangs{where}: no answer in {self.limit:g} s. {ADVICE}")

    def __str__(self) -> str:
        return f"{self.what}, step {len(self.steps)}" if self.steps else self.what

    def tick(self, seconds: float) -> None:
        before = self.stalled
        self.stalled = before + seconds if len(self.steps) == self.seen else 0.0
        self.seen = len(self.steps)
        if before < self.limit / 10 <= self.stalled:
            log.warning("%s is not answering; giving up after %g s", self, self.limit)
        if before < self.limit <= self.stalled and self.thread == threading.main_thread().ident:
            signal.pthread_kill(self.thread, signal.SIGURG)  # It also wakes a blocked call.
        if self.stalled >= 2 * self.limit:
            log.error("%s hangs and cannot be interrupted; ending the process. %s", self, ADVICE)
            signal.raise_signal(signal.SIGVTALRM)


@cache
def _limit(text: str) -> float:
    try:
        if float(text) >= 1:
            return min(float(text), 1e6)
    except ValueError:
        pass
    raise UserError(f"{VARIABLE} is a number of seconds, at least 1, not {text!r:.40}")


@cache
def _start() -> None:
    def patrol() -> None:
        while True:
            time.sleep(0.5)
            _set_backstop()
            for watch in _watches.copy():
                watch.tick(0.5)

    faulthandler.register(signal.SIGVTALRM, 2, chain=True)  # Prints where it hangs, then dies.
    threading.Thread(target=patrol, name="deap_xai watchdog", daemon=True).start()


@cache
def _listen() -> None:
    def interrupt(*_: object) -> None:
        if any(watch.stalled >= watch.limit for watch in _watches.copy()):
            raise _Hung

    signal.signal(signal.SIGURG, interrupt)


def _set_backstop() -> None:
    """Compiled code that keeps the GIL stops the patrol too, and then this CPU timer runs out."""
    seconds = max((watch.limit for watch in _watches.copy()), default=0)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds * _CORES)


if FATAL_SIGNAL:
    os.register_at_fork(after_in_child=_start.cache_clear)  # A fork has no threads.
    os.register_at_fork(after_in_child=_watches.clear)
