"""The files of a study. Runs are filed by recipe, so a changed variant never meets old results."""

import json
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from deap_xai.core.errors import UserError
from deap_xai.core.files import read_text, write_atomically
from deap_xai.search.folder import config_text
from deap_xai.study.identity import Identity, brought_up_to_date
from deap_xai.study.plan import Arm
from deap_xai.study.recipe import Recipe, Record

FORMAT = 1
log = logging.getLogger("deap_xai")


def run_file(recipe: Recipe, seed: int, suffix: str) -> str:
    """Where a run's ".json" or ".policy" is, within the study's folder."""
    return f"runs/{recipe.key}/seed-{seed}{suffix}"


class StudyFolder:
    """A study that is killed at any moment can go on."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, arms: Sequence[Arm]) -> list[Arm]:
        """Claim a new folder or check an old one. Returns the arms, keyed to their stored runs."""
        before, stored = self._earlier_keys(), self._identities()
        arms = [arm._replace(recipe=_as_stored(arm.recipe, stored)) for arm in arms]
        for arm in arms:
            old = before.get((arm.task, arm.variant), arm.recipe.key)
            if old != arm.recipe.key:
                message = "Variant %r on %s has changed; its earlier runs stay, unused, in runs/%s"
                log.warning(message, arm.variant, arm.task, old)
        index = [{"task": a.task, "variant": a.variant, "key": a.recipe.key} for a in arms]
        self.write("study.json", json.dumps({"format": FORMAT, "arms": index}, indent=2) + "\n")
        for arm in arms:
            runs = f"runs/{arm.recipe.key}"
            (self.path / runs).mkdir(parents=True, exist_ok=True)
            self.write(f"{runs}/config.toml", config_text(arm.recipe.settings))
            if arm.recipe.key not in stored:
                self.write(f"{runs}/recipe.json", json.dumps(arm.recipe.identity, indent=2) + "\n")
        return arms

    def read(self, recipe: Recipe, seed: int) -> Record | None:
        """A finished run, if the folder has it."""
        path = self.path / run_file(recipe, seed, ".json")
        if not path.exists():
            return None
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(path.read_bytes())
            # A crash leaves a file short, or ending in zeros. One that a user edited is not torn.
            whole, found = record["policy"], path.with_suffix(".policy").read_text("utf-8")
            is_torn = found != whole and whole.startswith(found.rstrip("\0"))
            if record["seed"] == seed and record["logbook"] and record["held_out"] and not is_torn:
                return record
        log.warning("%s or its policy is damaged; doing that run again", path)
        return None

    def save(self, recipe: Recipe, record: Record) -> None:
        """Waiting for the disk would slow a study of short runs, and `read` spots a torn file."""
        for suffix, text in ((".policy", record["policy"]), (".json", json.dumps(record) + "\n")):
            path = self.path / run_file(recipe, record["seed"], suffix)
            try:
                path.write_text(text, "utf-8")
            except OSError as error:
                raise UserError(f"cannot write {path}: {error.strerror}") from None
        shutil.rmtree(self.unfinished(recipe, record["seed"]), ignore_errors=True)

    def unfinished(self, recipe: Recipe, seed: int) -> Path:
        """The folder of a long run's checkpoints, until it has finished."""
        return self.path.absolute() / run_file(recipe, seed, ".unfinished")

    def write(self, name: str, content: str | bytes) -> None:
        write_atomically(self.path / name, content)

    def _identities(self) -> dict[str, Identity]:
        found = {}
        for path in sorted(self.path.glob("runs/*/recipe.json")):
            with suppress(OSError, ValueError, KeyError, TypeError):  # Its key may still be found.
                stored = json.loads(path.read_bytes())
                found[path.parent.name] = stored | {
                    name: dict(stored[name]) for name in ("settings", "options")
                }
        return found

    def _earlier_keys(self) -> dict[tuple[str, str], str]:
        path = self.path / "study.json"
        if not path.exists():
            if any(not file.name.startswith(".") for file in self.path.iterdir()):
                raise UserError(f"{self.path} is not empty and holds no study; choose a new folder")
            return {}
        text = read_text(path)
        try:
            index = json.loads(text)
            if index["format"] == FORMAT:
                return {(arm["task"], arm["variant"]): arm["key"] for arm in index["arms"]}
        except (ValueError, KeyError, TypeError):
            repair = f'replace it with {{"format": {FORMAT}, "arms": []}} to keep the runs'
            raise UserError(f"{path} is damaged; {repair}") from None
        raise UserError(
            f"{self.path} holds a study of format {index['format']!r:.20}, and this version reads "
            f"format {FORMAT}; upgrade deap-xai, or choose a new folder"
        )


def _as_stored(recipe: Recipe, stored: dict[str, Identity]) -> Recipe:
    """Runs from a version with fewer settings are under another key."""
    for key, old in stored.items() if recipe.key not in stored else ():
        same_task = old["settings"].get("task") == recipe.task.name
        if same_task and brought_up_to_date(old, recipe.task, recipe.settings) == recipe.identity:
            return replace(recipe, key=key)
    return recipe
