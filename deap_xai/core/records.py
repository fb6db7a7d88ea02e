"""Rows of figures, as logs and tables hold them."""

from collections.abc import Mapping
from typing import Any


def prefixed(prefix: str, values: Mapping[str, Any], joint: str = "_") -> dict[str, Any]:
    return {f"{prefix}{joint}{name}": value for name, value in values.items()}


def flat_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """A log record with each chapter's figures as columns named `chapter.figure`."""
    row: dict[str, Any] = {}
    for name, value in record.items():
        is_chapter = isinstance(value, Mapping)
        row |= prefixed(name, flat_record(value), ".") if is_chapter else {name: value}
    return row
