"""Spreads runs over a Dask cluster. Jobs and results cross the network, so no disk is shared."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import cloudpickle

from deap_xai.core.errors import UserError
from deap_xai.search.pool import Pool

log = logging.getLogger("deap_xai")
_this_thread = threading.local()


class Cluster:
    """`Pool.completed` on Dask. `scheduler` is an address, a cluster or a client."""

    def __init__(self, scheduler: Any) -> None:
        try:
            from distributed import Client
            from distributed.comm import get_address_host_port
        except ImportError:
            raise UserError('a cluster needs our extra: pip install ".[dask]"') from None
        self._ours = not isinstance(scheduler, Client)
        self._futures: list[Any] = []
        try:
            if isinstance(scheduler, str):  # A client with a malformed address hangs at exit.
                get_address_host_port(scheduler, strict=False)
        except ValueError:
            raise UserError(f"a scheduler is at tcp://HOST:PORT, not {scheduler!r}") from None
        try:
            self._client = Client(scheduler, set_as_default=False) if self._ours else scheduler
        except (OSError, TypeError) as error:
            raise UserError(f"cannot reach the Dask scheduler: {error}") from None

    def completed(
        self, function: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Each item's index and result, as it finishes. Dask redoes what a dead worker held."""
        from distributed import as_completed

        if not self._client.nthreads():
            log.info("The cluster has no workers yet; waiting for them")
        # As bytes, so that neither the scheduler nor a worker's own process loads the user's code.
        parcels = [cloudpickle.dumps(partial(function, item)) for item in items]
        self._futures = self._client.map(_apart, parcels, key="run", pure=False)
        index_of = {future.key: index for index, future in enumerate(self._futures)}
        for future in as_completed(self._futures, loop=self._client.loop):
            try:
                result = future.result()
            except Exception as error:
                if future.status != "error":
                    raise UserError("lost the Dask scheduler; the same command goes on") from None
                result = UserError(f"on the cluster: {str(error)[-1000:]}")
            future.release()
            yield index_of[future.key], result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for future in self._futures:
            future.release()
        if self._ours:
            self._client.close()


def _apart(parcel: bytes) -> Any:
    """Make a pickled call, in a process that this thread of a Dask worker keeps for itself.

    In the worker's own process, Dask and other runs would draw from the random generator that
    the search has seeded, and a crash would take the worker down.
    """
    if not hasattr(_this_thread, "pool"):
        multiprocessing.current_process().daemon = False  # A daemon may not have children.
        _this_thread.pool = Pool(2)  # One item starts one process; `Pool(1)` would start none.
    return _this_thread.pool.map(lambda each: cloudpickle.loads(each)(), [parcel])[0]
