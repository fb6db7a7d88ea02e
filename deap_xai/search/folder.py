"""The files of a run."""

import csv
import io
import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from deap_xai.core.errors import UserError
from deap_xai.core.files import read_toml, write_atomically
from deap_xai.core.records import flat_record
from deap_xai.search import checkpoint
from deap_xai.search.settings import Settings, for_toml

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


class Checkpoints:
    """A search's last two checkpoints."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = path / "checkpoint.json.gz", path / "checkpoint.previous.json.gz"
        self._latest_is_sound = True

    def exist(self) -> bool:
        return any(map(Path.exists, self._files))

    def read(self) -> dict[str, Any] | None:
        """The newest sound checkpoint, if there is one."""
        for path in filter(Path.exists, self._files):
            try:
                saved = checkpoint.unpack(path.read_bytes())
            except UserError:
                raise
            except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error):
                self._latest_is_sound = False
                continue
            if not self._latest_is_sound:
                message = "%s is damaged; going on from generation %d"
                log.warning(message, self._files[0], saved["number"])
            return saved
        return None

    def write(self, content: bytes) -> None:
        latest, previous = self._files
        self.path.mkdir(exist_ok=True)
        if latest.exists() and self._latest_is_sound:
            write_atomically(previous, latest.read_bytes())
        write_atomically(latest, content)
        self._latest_is_sound = True


class RunFolder:
    """Every file is replaced whole, so a run that is killed at any moment can go on."""

    def __init__(self, path: Path) -> None:
        self.path, self.checkpoints = path, Checkpoints(path)
        self._config, self._spare_config = path / "config.toml", path / ".config.toml"

    @contextmanager
    def created(self) -> Iterator[None]:
        """Lock an empty folder. An error before the first checkpoint leaves it as it was found."""
        is_new = not self.path.exists()
        with locked(self.path):
            self._require_empty()
            try:
                yield
            except Exception:
                if not self.checkpoints.exist():
                    with suppress(OSError):
                        for file in (self._config, self._spare_config, self.path / ".lock"):
                            file.unlink(missing_ok=True)
                        if is_new:
                            self.path.rmdir()
                raise

    def _require_empty(self) -> None:
        if self._config.exists():
            raise UserError(
                f"{self.path} already holds a run; continue it with `deap-xai resume {self.path}`, "
                "or choose another folder"
            )
        if any(not file.name.startswith(".") for file in self.path.iterdir()):
            raise UserError(f"{self.path} is not empty; choose a new folder for the run")

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """Lock a folder that holds a run."""
        if not self._config.exists():
            raise UserError(f"{self.path} holds no run: it has no config.toml")
        with locked(self.path):
            yield

    def read_config(self) -> dict[str, Any]:
        """A file cut short may still parse, to other settings; a spare copy shows that up."""
        found = self._config.read_bytes()
        whole = self._spare_config.read_bytes() if self._spare_config.exists() else found
        if found != whole and whole.startswith(found.rstrip(b"\0")):
            log.warning("%s is cut short; using its spare copy", self._config)
            return read_toml(self._spare_config)
        values = read_toml(self._config)
        if whole is found and isinstance(options := values.get("options"), dict):
            _migrate_nones(options.get("kwargs"))
        return values

    def write_config(self, settings: Settings) -> None:
        for file in (self._config, self._spare_config):
            write_atomically(file, config_text(settings))

    def read_checkpoint(self) -> dict[str, Any] | None:
        """None only if the run has saved nothing, as starting again would replace its results."""
        saved = self.checkpoints.read()
        if not saved and (self.path / "best.policy").exists():
            raise UserError(
                f"{self.path / 'checkpoint.json.gz'} is damaged or missing, and there is no sound "
                f"earlier checkpoint; repeat the run in a new folder with --config {self._config}"
            )
        return saved

    def write_logbook(self, records: Iterable[Mapping[str, Any]]) -> None:
        rows = list(map(flat_record, records))
        table = io.StringIO()
        columns = dict.fromkeys(column for row in rows for column in row)
        writer = csv.DictWriter(table, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        self.write("logbook.csv", table.getvalue())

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


def config_text(settings: Settings) -> str:
    return tomli_w.dumps(for_toml(settings.model_dump()), multiline_strings=True)


def _migrate_nones(kwargs: Any) -> None:
    """A folder without a spare config.toml dates from when "none" in `kwargs` stood for None."""
    for key, value in kwargs.items() if isinstance(kwargs, dict) else ():
        _migrate_nones(value)
        if value == "none":
            kwargs[key] = None
