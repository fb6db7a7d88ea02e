"""Reading users' files, and writing files so that a failure loses nothing."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from deap_xai.core.errors import UserError

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 30


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{path} is too large: the limit is {MAX_CHARACTERS:,} characters")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    too_deep = UserError(f"{path} is nested too deeply: the limit is {MAX_DEPTH} levels")
    # The parser's time grows with the square of a dotted key's length.
    if re.search(rf"^[\[ \t]*(?:[\w-]+\.){{{MAX_DEPTH}}}", text, re.MULTILINE):
        raise too_deep
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    except RecursionError:
        raise too_deep from None
    if is_deeper(values, MAX_DEPTH):
        raise too_deep
    return values


def is_deeper(value: Any, levels: int) -> bool:
    """Whether tables and lists nest more than `levels` deep."""
    if not isinstance(value, dict | list | tuple):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_deeper(item, levels - 1) for item in items)


def destination(path: str | os.PathLike[str], *suffixes: str) -> Path:
    """A file to write, checked before any play. With `suffixes`, a slip cannot hit a policy."""
    file = Path(path).expanduser()
    if suffixes and file.suffix.lower() not in suffixes:
        raise UserError(f"the file's name must end in {' or '.join(suffixes)}, unlike {path}")
    if not file.parent.is_dir():
        raise UserError(f"cannot write {file}: there is no folder {file.parent}")
    return file


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` whole or not at all, even on a crash or a full disk."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))  # A link stays a link.
    partial = target.parent / f".{target.name}.partial"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            path.write_bytes(data)
            return
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise UserError(f"cannot write {path}: {error.strerror}") from None
