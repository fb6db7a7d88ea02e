"""A `map` over worker processes that outlives its workers."""

import os
import signal
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self

import cloudpickle

from deap_xai.core.errors import UserError

_PATIENCE = 1.0  # Seconds of sizeable maps before workers are worth starting.
_SIZEABLE = 0.02  # A shorter map gains nothing from workers.
_LIVES = 3
_KEEPS_DYING = (
    f"{_LIVES + 1} workers in a row died on the same work: the environment or a function of yours "
    "crashes, or memory runs out"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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
            yield from enumerate(map(function, items))
            return
        waiting = deque(range(len(items)))
        busy: dict[Any, tuple[_Worker, int]] = {}
        deaths: Counter[int] = Counter()

        def feed(worker: _Worker | None = None) -> None:
            if waiting:
                if worker is None:
                    self._workers.append(worker := _Worker())
                busy[worker.pipe] = worker, waiting[0]
                worker.send(function, [items[waiting.popleft()]])

        try:
            for _ in range(self._size or cpu_count()):
                feed()
            while busy:
                worker, index = busy.pop(wait(list(busy))[0])
                if answers := worker.receive():
                    feed(worker)
                    yield index, answers[0]
                    continue
                self._workers.remove(worker)
                worker.stop()
                deaths[index] += 1
                if deaths[index] <= _LIVES:
                    waiting.appendleft(index)
                feed()
                if deaths[index] > _LIVES:
                    yield index, UserError(_KEEPS_DYING)
        finally:
            self.close()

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
        try:
            while len(self._workers) < min(self._size, len(items)):
                self._workers.append(_Worker())
            return self._gather(function, items)
        except BaseException:
            self.close()  # Their unread answers would be taken for the next map's.
            raise

    def _gather(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        workers, count = self._workers, len(self._workers)
        edges = [len(items) * share // count for share in range(count + 1)]
        shares = [deque(range(edges[index], edges[index + 1])) for index in range(count)]
        results: list[Any] = [None] * len(items)
        busy: dict[Any, tuple[int, list[int]]] = {}
        deaths: Counter[int] = Counter()
        while any(shares) or busy:
            for index, worker in enumerate(workers):
                if worker.pipe not in busy and any(shares):
                    share = shares[index] or max(shares, key=len)
                    take = share.popleft if share is shares[index] else share.pop
                    chunk = [take() for _ in range(len(share) // 3 + 1)]
                    busy[worker.pipe] = index, chunk
                    worker.send(function, [items[place] for place in chunk])
            for pipe in wait(list(busy)):
                index, chunk = busy.pop(pipe)
                if (answers := workers[index].receive()) is not None:
                    for place, answer in zip(chunk, answers, strict=True):
                        results[place] = answer
                    continue
                deaths.update(chunk)
                if max(deaths.values()) > _LIVES:
                    raise UserError(_KEEPS_DYING)
                workers[index].stop()
                workers[index] = _Worker()
                shares[index].extendleft(reversed(chunk))
        return results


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

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()
        self.pipe.close()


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
