"""Jobs on one saved policy."""

import sys
import time
from collections.abc import Mapping
from functools import partial
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any

from deap_xai.core.errors import UserError
from deap_xai.core.files import read_text, write_atomically
from deap_xai.core.playing import play_many
from deap_xai.core.scores import summary
from deap_xai.core.seeds import HELD_OUT_START, held_out_seeds
from deap_xai.report.export import exported
from deap_xai.search.pool import Pool
from deap_xai.search.settings import merged
from deap_xai.tasks.policy import Policy, PolicyLike, load_policy, policy_path


def evaluate(
    policy: PolicyLike,
    episodes: int | None = None,
    *,
    seed: int = HELD_OUT_START,
    workers: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Play seeds `seed`, `seed + 1`, ..., and return what `deap-xai evaluate --json` prints.

    `options` changes the task's options for this evaluation alone; a key may be dotted.
    """
    loaded = load_policy(policy)
    if options:
        tables = {key.partition(".")[0] for key in options if "." in key}
        kept = loaded.task.options.model_dump(include=tables)
        loaded = loaded.with_options(**merged(kept, options))
    task, program = loaded.task, loaded.program
    seeds = held_out_seeds(task.held_out_episodes if episodes is None else episodes, seed)
    with Pool(workers) as pool:
        began = time.perf_counter()
        pool.prepare(partial(task.play, program, ()))  # Start-up is not play.
        (played,) = play_many(task, [(program, seeds)], pool.map)
        seconds = time.perf_counter() - began - pool.preparing_seconds
    columns = {"seed": played.seeds, **played.measures}
    return {
        "task": task.name,
        "options": task.options.model_dump(),
        "score": task.score,
        **summary(played),
        "episodes": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "size": program.size,
        "lookahead": loaded.lookahead,
        "caveat": task.caveat(),
        "decisions": int(sum(played.measures["steps"])),
        "seconds": seconds,
    }


def export(policy: PolicyLike, path: str | PathLike[str] | None = None) -> str:
    """The policy as Python code that needs no deap_xai, also written to `path` if given."""
    code = exported(load_policy(policy))
    if path is not None:
        file = Path(path).expanduser()
        # An earlier export may have been imported, and is still replaced.
        if is_an_input(file, policy) and not read_text(file).startswith(code.partition("\n")[0]):
            raise UserError(f"{path} is the policy or code that it needs; export to another file")
        write_atomically(file, code)
    return code


def is_an_input(file: Path, policy: PolicyLike) -> bool:
    """Whether `file` holds the policy, or an imported module."""
    inputs = [getattr(sys.modules.get(file.stem), "__file__", None)]
    inputs += [] if isinstance(policy, Policy) else [policy_path(policy)]
    return file.is_file() and file.resolve() in [Path(each).resolve() for each in inputs if each]


def policy_text(where: str | PathLike[str]) -> str:
    """A saved policy as it is understood, under the comment that opens its file."""
    policy = load_policy(where)
    lines = read_text(policy_path(where)).splitlines()
    return "\n".join([*takewhile(lambda line: line.startswith("#"), lines), str(policy)])
