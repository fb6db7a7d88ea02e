"""A whole run: search, checkpoints, the choice of a champion and its held-out score."""

import gc
import json
import logging
import time
from collections.abc import Callable
from itertools import chain
from typing import Any

from deap import base, tools

from deap_xai.core.errors import UserError
from deap_xai.core.playing import Map, play_many
from deap_xai.core.records import flat_record
from deap_xai.core.seeds import held_out_seeds
from deap_xai.core.task import Task
from deap_xai.search import checkpoint
from deap_xai.search.folder import Checkpoints, RunFolder
from deap_xai.search.loop import Generation, Search, Statistics
from deap_xai.search.pool import Pool
from deap_xai.search.presets import build_toolbox, search_class
from deap_xai.search.result import Result
from deap_xai.search.settings import LIMITS, Settings
from deap_xai.tasks.policy import Policy

Observer = Callable[[Generation], bool | None]
"""Called after each generation; returning True stops the search."""

log = logging.getLogger("deap_xai")
# A run may go on with other values for these: no generation depends on them.
_FREE = {*LIMITS, "target", "workers", "cache_mb", "checkpoint_seconds"}
_FREE |= {"validation_episodes", "held_out_episodes", "report"}


def run(
    task: Task,
    settings: Settings,
    *,
    toolbox: base.Toolbox | None = None,
    stats: Statistics | None = None,
    observer: Observer | None = None,
    folder: RunFolder | None = None,
    checkpoints: Checkpoints | None = None,
) -> Result:
    """Search, going on from the folder's checkpoint if it has one. The caller locks the folder.

    What `toolbox` registers replaces the same parts of the ready-made toolbox. A study's run
    has `checkpoints` alone, in place of a folder, and writes none while it is short.
    """
    parts = build_toolbox(task, settings)
    vars(parts).update(vars(toolbox) if toolbox else {})
    identity = settings.model_dump(mode="json", exclude=_FREE) | {"own_toolbox": bool(toolbox)}
    with Pool(settings.workers) as pool:
        map_: Map = pool.map if getattr(parts.map, "func", parts.map) is map else parts.map
        search = search_class(settings)(task, settings, parts, map_, stats)
        state = Generation(tools.HallOfFame(settings.hall_of_fame))
        if folder:
            if saved := folder.read_checkpoint():
                _require_same(saved["search"], identity, folder)
                state = checkpoint.decode(saved, parts.restore, state.hall_of_fame)
            if settings.generations is not None and settings.generations < state.number:
                raise UserError(
                    f"{folder.path} has run {state.number} generations already; "
                    f"generations is the total, so {settings.generations} is too few"
                )
            folder.write_config(settings)
        elif checkpoints and (saved := checkpoints.read()):
            state = checkpoint.decode(saved, parts.restore, state.hall_of_fame)

        def save(state: Generation) -> None:
            if folder:
                folder.checkpoints.write(checkpoint.encode(state, identity))
                _write_progress(folder, Policy(task, state.leader), state)
            elif checkpoints and state.seconds >= settings.checkpoint_seconds:
                checkpoints.write(checkpoint.encode(state, identity))

        state, stopped_by = _search(search, state, observer, save)
        log.info("Choosing the champion and playing its held-out episodes")
        champion, sizes = search.choose(state)
        seeds = held_out_seeds(settings.held_out_episodes)
        (held_out,) = play_many(task, [(champion.program, seeds)], map_)
    policy, path = Policy(task, champion.program), folder.path if folder else None
    result = Result(settings, policy, champion.validation, held_out, sizes, state, stopped_by, path)
    if folder:
        _write_result(result, folder)
    return result


def _search(
    search: Search, state: Generation, observer: Observer | None, save: Callable[[Generation], None]
) -> tuple[Generation, str]:
    saved, due = state, 0.0

    def save_if_new() -> None:
        nonlocal saved, due
        if state is not saved:
            saved, began, interval = state, time.monotonic(), search.settings.checkpoint_seconds
            save(state)
            # A checkpoint holds the whole log, so a long run would come to do nothing but save.
            due = began + (interval and max(interval, 10 * (time.monotonic() - began)))

    thresholds = gc.get_threshold()
    try:
        # Full collections walk numba and the population: at Python's pace, a third of a run.
        gc.set_threshold(*thresholds[:2], 300)
        for state in search.generations(saved):
            if time.monotonic() >= due:
                save_if_new()
            if observer and observer(state):
                return state, "observer"
    except KeyboardInterrupt:
        if state.number < 0:
            raise
        log.warning("Interrupted after generation %d; Ctrl-C again skips the scoring", state.number)
        saved = Generation(state.hall_of_fame)  # It may have come in the middle of a save.
        return state, "interrupt"
    finally:
        gc.set_threshold(*thresholds)
        save_if_new()
    return state, "limit"


def _require_same(saved: dict[str, Any], now: dict[str, Any], folder: RunFolder) -> None:
    if saved["own_toolbox"] != now["own_toolbox"]:
        how = "with a toolbox of its own" if saved["own_toolbox"] else "without one"
        raise UserError(f"{folder.path} was run {how}; pass `resume` the same toolbox as `evolve`")
    now = flat_record(now)
    for key, value in flat_record(saved).items():  # A setting added since then is no difference.
        if now.get(key) != value:
            raise UserError(
                f"{folder.path} was run with {key} = {value!r:.200}, not {now.get(key)!r:.200}; "
                "restore that in config.toml, or start a new run with --from"
            )


def _write_progress(folder: RunFolder, best: Policy, state: Generation) -> None:
    folder.clear_results()
    folder.write("best.policy", str(best))
    folder.write_logbook(state.records)


def _write_result(result: Result, folder: RunFolder) -> None:
    _write_progress(folder, result.policy, result.last)
    for program, _ in result.sizes:
        folder.write(f"sizes/{program.size}.policy", str(Policy(result.policy.task, program)))
    if result.settings.archive:
        lines = (json.dumps(entry) + "\n" for entry in chain(*result.last.archive))
        folder.write("archive.jsonl", "".join(lines))
    folder.write("result.json", json.dumps(result.summary(), indent=2) + "\n")
