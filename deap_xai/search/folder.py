"""The files of a run."""

import csv
import io
import json
import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from deap_xai.core.errors import UserError
from deap_xai.core.files import read_toml, write_atomically
from deap_xai.search import checkpoint
from deap_xai.search.settings import Settings

log = logging.getLogger("deap_xai")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Create a folder if need be, and keep other processes from working in it."""
    lock = FileLock(path / ".lock")
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"{path} is in use by another process") from None
    except OSError as error:
        raise UserError(f"cannot write to the folder {path}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


class RunFolder:
    """Every file is replaced whole, so a run that is killed at any moment can go on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoints = path / "checkpoint.json.gz", path / "checkpoint.previous.json.gz"
        self._latest_is_sound = True

    def require_empty(self) -> None:
        if (self.path / "config.toml").exists():
            raise UserError(
                f"{self.path} already holds a run; continue it with `deap-xai resume {self.path}`, "
                "or choose another folder"
            )
        if any(not file.name.startswith(".") for file in self.path.iterdir()):
            raise UserError(f"{self.path} is not empty; choose a new folder for the run")

    def read_config(self) -> dict[str, Any]:
        if not (self.path / "config.toml").exists():
            raise UserError(f"{self.path} holds no run: it has no config.toml")
        return read_toml(self.path / "config.toml")

    def write_config(self, settings: Settings) -> None:
        text = tomli_w.dumps(_without_none(settings.model_dump()), multiline_strings=True)
        self.write("config.toml", text)

    def read_checkpoint(self) -> dict[str, Any] | None:
        """The newest sound checkpoint; None if the run has made none."""
        damaged = []
        for path in filter(Path.exists, self._checkpoints):
            try:
                saved = checkpoint.unpack(path.read_bytes())
            except UserError:
                raise
            except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error):
                damaged.append(path)
                continue
            if damaged:
                self._latest_is_sound = False
                log.warning("%s is damaged; going on from generation %d", *damaged, saved["number"])
            return saved
        if damaged:
            raise UserError(
                f"{damaged[0]} is damaged, and there is no sound earlier checkpoint; repeat the "
                f"run in a new folder with --config {self.path / 'config.toml'}"
            )
        return None

    def write_checkpoint(self, content: bytes) -> None:
        latest, previous = self._checkpoints
        if latest.exists() and self._latest_is_sound:
            write_atomically(previous, latest.read_bytes())
        write_atomically(latest, content)
        self._latest_is_sound = True

    def write_logbook(self, records: Iterable[Mapping[str, Any]]) -> None:
        rows = list(map(flat_record, records))
        table = io.StringIO()
        columns = dict.fromkeys(column for row in rows for column in row)
        writer = csv.DictWriter(table, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        self.write("logbook.csv", table.getvalue())

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=2) + "\n")

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        write_atomically(self.path / name, text)

    def clear_results(self) -> None:
        """Remove what describes the end of a run that is going on again."""
        for path in (
            self.path / "result.json",
            self.path / "report.html",
            *self.path.glob("sizes/[0-9]*.policy"),
        ):
            path.unlink(missing_ok=True)


def flat_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """A log record with each chapter's figures as columns named `chapter.figure`."""
    row: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, Mapping):
            row |= {f"{name}.{inner}": item for inner, item in flat_record(value).items()}
        else:
            row[name] = value
    return row


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_none, value))
    return "none" if value is None else value
