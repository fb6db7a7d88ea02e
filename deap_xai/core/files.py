"""Reading users' files, and writing files so that a failure loses nothing."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from deap_xai.core.errors import UserError

MAX_BYTES = 4_000_000


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_BYTES:
        raise UserError(f"{path} is too large: the limit is {MAX_BYTES:,} characters")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply") from None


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
