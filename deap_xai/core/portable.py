"""Objects that are costly to set up and cross to worker processes many times."""

from functools import cached_property, lru_cache
from typing import Any

import cloudpickle

from deap_xai.core.errors import UserError


class Portable:
    """An immutable object that is pickled once, and rebuilt once in each process.

    Users' functions among its attributes travel with it, even from a notebook. Whatever a
    `cached_property` holds (an environment, tables, caches) stays in the process that made it,
    and is still there when the same object next arrives.
    """

    @cached_property
    def _parcel(self) -> bytes:
        state = {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
        try:
            return cloudpickle.dumps((type(self), state))
        except Exception as error:
            raise UserError(
                f"{self!r} cannot be sent to a worker process: {error}. Remove that object from "
                "your function or environment, or use one worker."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._parcel,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Portable":
        return self


@lru_cache(maxsize=16)
def _unpack(parcel: bytes) -> Portable:
    kind, state = cloudpickle.loads(parcel)
    portable = object.__new__(kind)
    vars(portable).update(state, _parcel=parcel)
    return portable
