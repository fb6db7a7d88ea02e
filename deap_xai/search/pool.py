"""A `map` over worker processes that outlives its workers."""

import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self

import cloudpickle

from deap_xai.core import watchdog
from deap_xai.core.errors import UserError

_PATIENCE = 1.0  # Seconds of sizeable maps before workers are worth starting.
_SIZEABLE = 0.02  # A shorter map gains nothing from workers.
_LIVES = 3
_KEEPS_DYING = (
    f"{_LIVES + 1} workers in a row died on the same work: the environment or a function of yours "
    "crashes, or memory runs out"
)
_HUNG = f"the environment hangs in a worker, at the line shown above. {watchdog.ADVICE}"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Lost(UserError):
    """Stands for an answer that no worker lived to give."""


class Pool:
    """An order-preserving `map` for `toolbox.map`; use it in a `with` block.

    A worker that dies is replaced and its work redone. Each worker starts on its own contiguous
    share of the items, so its caches stay warm from one map to the next, and then helps the
    others. Workers are fresh interpreters that need no `__main__` guard.

    Args:
        workers: How many processes. By default the work runs here until it has proved long
            enough to be worth one worker a core.
    """

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise UserError(f"workers must be at least 1, not {workers}")
        self._size, self._worked = workers, 0.0
        self._workers: list[_Worker] = []
        self._preparation: Callable[[], Any] | None = None
        self.preparing_seconds = 0.0

    def prepare(self, call: Callable[[], Any]) -> None:
        """Have each process make `call` before it works. `preparing_seconds` sums the waits."""
        self._preparation, began = call, time.perf_counter()
        self.map(lambda _: call(), range(self._size or 1))
        self.preparing_seconds += time.perf_counter() - began

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        if self._size == 1:
            return list(map(function, items))
        waiting, results = deque(items), []
        began = time.perf_counter()
        while waiting and self._size is None:
            before = time.perf_counter()
            results.append(function(waiting.popleft()))
            now = time.perf_counter()
            if now - began > _SIZEABLE:
                self._worked += min(now - before, _PATIENCE / 4)  # One slow call may be compiling.
            if self._worked > _PATIENCE:
                from loky import cpu_count

                self._size = cpu_count()
                if self._preparation and waiting:
                    self.prepare(self._preparation)
                return results + self.map(function, waiting)
        return results + self._spread(function, list(waiting))

    def completed(
        self, function: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Each item's index and result as it finishes, for long jobs.

        The result of an item that keeps killing its worker is a `UserError`.
        """
        from loky import cpu_count

        if self._size == 1:
            return enumerate(map(function, items))
        waiting = iter(range(len(items)))
        count = min(self._size or cpu_count(), len(items))
        return self._answers(function, items, count, lambda _: list(islice(waiting, 1)))

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _spread(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        if not items or not self._size:
            return []
        count = max(len(self._workers), min(self._size, len(items)))
        edges = [len(items) * share // count for share in range(count + 1)]
        shares = [deque(range(edges[slot], edges[slot + 1])) for slot in range(count)]

        def next_chunk(slot: int) -> list[int]:
            share = shares[slot] or max(shares, key=len)
            take = share.popleft if share is shares[slot] else share.pop
            return [take() for _ in range(len(share) // 3 + 1 if share else 0)]

        results: list[Any] = [None] * len(items)
        with closing(self._answers(function, items, count, next_chunk)) as answers:
            for place, answer in answers:
                if isinstance(answer, _Lost):
                    raise answer
                results[place] = answer
        return results

    def _answers(
        self,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        count: int,
        next_chunk: Callable[[int], list[int]],
    ) -> Generator[tuple[int, Any], None, None]:
        """Keep `count` workers busy with the places in `items` that `next_chunk` deals to each."""
        workers = self._workers
        busy: dict[Any, tuple[int, list[int], int]] = {}

        def feed(slot: int, chunk: list[int], deaths: int = 0) -> None:
            if chunk:
                busy[workers[slot].pipe] = slot, chunk, deaths
                workers[slot].send(function, [items[place] for place in chunk])

        try:
            while len(workers) < count:
                workers.append(_Worker())
            for slot in range(count):
                feed(slot, next_chunk(slot))
            while busy:
                slot, chunk, deaths = busy.pop(wait(list(busy))[0])
                if (answers := workers[slot].receive()) is None:
                    hung = workers[slot].stop() == watchdog.FATAL_SIGNAL
                    workers[slot] = _Worker()
                    if deaths < _LIVES and not hung:
                        feed(slot, chunk, deaths + 1)
                        continue
                    answers = [_Lost(_HUNG if hung else _KEEPS_DYING)] * len(chunk)
                feed(slot, next_chunk(slot))
                yield from zip(chunk, answers, strict=True)
        except BaseException:
            self.close()  # Their unread answers would be taken for the next map's.
            raise


class _Worker:
    def __init__(self) -> None:
        from loky.backend import get_context

        self.pipe, theirs = Pipe()
        self._process = get_context("loky").Process(
            target=_serve, args=(theirs, os.getpid()), env=_ONE_THREAD, daemon=True
        )
        self._process.start()
        theirs.close()

    def send(self, function: Callable[[Any], Any], items: list[Any]) -> None:
        parcel = cloudpickle.dumps((function, items))
        with suppress(OSError):  # `receive` will find it dead.
            self.pipe.send_bytes(parcel)

    def receive(self) -> list[Any] | None:
        """The answers, or None if the worker died."""
        try:
            answers = cloudpickle.loads(self.pipe.recv_bytes())
        except (EOFError, OSError):
            return None
        if isinstance(answers, Exception):
            raise answers
        return answers

    def stop(self) -> int:
        """End the worker and whatever it started, and give the signal that it died of."""
        from loky.backend.utils import kill_process_tree

        if self._process.is_alive():
            kill_process_tree(self._process)  # Not SIGTERM, which pygame, for one, swallows.
        self.pipe.close()
        return -self._process.exitcode


def _serve(pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))


def _answer(parcel: bytes) -> bytes:
    try:
        function, items = _opened(parcel)
        return cloudpickle.dumps(list(map(function, items)))
    except UserError as error:
        return cloudpickle.dumps(error)
    except Exception:
        return cloudpickle.dumps(RuntimeError(f"in a worker:\n{traceback.format_exc()}"))


def _opened(parcel: bytes) -> Any:
    try:
        return cloudpickle.loads(parcel)
    except (AttributeError, ImportError) as error:
        raise UserError(
            f"a worker process cannot load your code: {error}. Move that to a module that it can "
            "import, or use one worker."
        ) from error


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
