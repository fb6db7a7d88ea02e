"""Checked settings: the base of every options and settings class."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from deap_xai.core.errors import UserError, unknown


class Model(BaseModel):
    """An immutable group of values that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], kind: str) -> Self:
        """Build from a user's `values`; `kind` ("option", "setting") words the error."""
        for key in values:
            if key not in cls.model_fields:
                raise UserError(unknown(kind, str(key), cls.model_fields))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            if not first["loc"]:
                raise UserError(cause) from None
            cause += {"list_type": ", as in [a, b]", "bool_type": ": true or false"}.get(
                first["type"], ""
            )
            key = ".".join(map(str, first["loc"]))
            given = "" if first["type"] == "missing" else f" = {first['input']!r:.100}"
            raise UserError(f"{kind} {key}{given}: {cause}") from None
