"""What is on record about how a policy came to be."""

import csv
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from deap_xai.core.files import read_text, read_toml
from deap_xai.core.source import header_text
from deap_xai.search.result import Result
from deap_xai.search.settings import merged
from deap_xai.tasks.policy import ZOO, Policy


class Run(NamedTuple):
    summary: dict[str, Any]
    """The content of result.json."""
    settings: dict[str, Any]
    log: list[dict[str, Any]]

    @classmethod
    def of(cls, result: Result) -> "Run":
        return cls(result.summary(), result.settings.model_dump(), list(result.last.records))


def run_behind(policy: Policy, file: Path) -> Run | None:
    """The finished run whose champion is in `file`, unless the policy has been edited since."""
    if file.name != "best.policy":
        return None
    with suppress(OSError, ValueError, KeyError, TypeError):  # The policy stands without it.
        summary = json.loads(read_text(file.with_name("result.json")))
        settings = read_toml(file.with_name("config.toml"))
        programs = {row["size"]: row["program"] for row in summary["sizes"]}
        options = merged(settings)["options"]
        text = f"{header_text(summary['task'], options)}\n\n{programs[summary['size']]}\n"
        if str(policy) == str(Policy.parse(text)):  # Parsed, as the run may predate an option.
            with file.with_name("logbook.csv").open(encoding="utf-8", newline="") as rows:
                log = [{k: _cell(v) for k, v in row.items()} for row in csv.DictReader(rows)]
            return Run(summary, settings, log)
    return None


def zoo_entry(file: Path) -> dict[str, Any] | None:
    record = file.with_suffix(".json")
    return json.loads(read_text(record)) if file.parent == ZOO and record.exists() else None


def _cell(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
