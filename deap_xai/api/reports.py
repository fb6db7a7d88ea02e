"""Jobs that write pages and animations."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from loky import cpu_count

from deap_xai.core.errors import UserError
from deap_xai.core.files import destination, read_text, write_atomically
from deap_xai.core.seeds import HELD_OUT_START, held_out_seeds
from deap_xai.explain.saliency import image_inputs
from deap_xai.report.animation import gif
from deap_xai.report.comparison_page import comparison_page
from deap_xai.report.limits import MAX_STEPS, affordable_episodes, shortened
from deap_xai.report.moments import spread
from deap_xai.report.policy_page import Subject, policy_page
from deap_xai.report.records import Run, run_behind, zoo_entry
from deap_xai.report.replay import MOMENTS, within
from deap_xai.search.pool import Pool
from deap_xai.search.result import Result
from deap_xai.tasks.policy import Policy, PolicyLike, load_policy, policy_path

_GIF_FRAMES = 600
_MOST_WORKERS = 4


def write_report(
    policy: PolicyLike,
    path: str | PathLike[str],
    episodes: int | None = None,
    *,
    seed: int = HELD_OUT_START,
    frame: int | None = None,
    replay_seeds: Sequence[int] = (),
    replay_steps: range | None = None,
    max_steps: int = MAX_STEPS,
    workers: int | None = None,
) -> dict[str, Any]:
    """Write a self-contained page about a policy, and return its figures, as `explain_policy` does.

    Args:
        episodes: How many to measure on; by default those of `explain_policy`, or fewer if long.
        replay_seeds: The episodes to replay; by default the best and the worst of those measured,
            and from pixels just the worst.
        replay_steps: The steps to replay; by default those around the moments that matter.
        max_steps: Where a Gymnasium or Atari episode is stopped. The page says if one was.
    """
    file, subject = destination(path, ".html", ".htm"), _subject(policy)
    _check_replay(replay_seeds, replay_steps)
    seeds = _seeds([subject], episodes, seed, max_steps)
    with _pool(subject.policy, workers) as pool:
        page, figures = policy_page(
            subject,
            seeds,
            frame=frame,
            replay_seeds=replay_seeds,
            replay_steps=replay_steps,
            max_steps=max_steps,
            map_=pool.map,
        )
    write_atomically(file, page)
    return figures


def write_comparison(
    first: PolicyLike,
    second: PolicyLike,
    path: str | PathLike[str],
    episodes: int | None = None,
    *,
    seed: int = HELD_OUT_START,
    normalise: bool = True,
    max_steps: int = MAX_STEPS,
    workers: int | None = None,
) -> dict[str, Any]:
    """Write a self-contained page about two policies, and return its figures, as `compare` does."""
    file, subjects = destination(path, ".html", ".htm"), [_subject(first), _subject(second)]
    seeds = _seeds(subjects, episodes, seed, max_steps)
    with _pool(subjects[0].policy, workers) as pool:
        page, figures = comparison_page(
            subjects, seeds, normalise=normalise, max_steps=max_steps, map_=pool.map
        )
    write_atomically(file, page)
    return figures


def save_gif(
    policy: PolicyLike,
    path: str | PathLike[str],
    *,
    seed: int = HELD_OUT_START,
    steps: range | None = None,
    fps: float = 15,
) -> None:
    """Save an episode as a GIF: at most 600 frames, evenly spaced over `steps`.

    By default they span the episode, or on Gymnasium and Atari its first 2,500 steps or so.
    """
    file = destination(path, ".gif")
    _check_replay([seed], steps)
    if not 0.1 <= fps <= 50:
        raise UserError(f"fps must be from 0.1 to 50, not {fps}")
    played = shortened(load_policy(policy), steps.stop if steps else MAX_STEPS)
    trace = played.task.trace(played.program, seed)
    write_atomically(file, gif(played.task, trace, spread(within(trace, steps), _GIF_FRAMES), fps))


def write_run_report(result: Result, folder: Path) -> None:
    subject = Subject(result.policy, folder.name, str(result.policy), Run.of(result))
    seeds = _seeds([subject], None, HELD_OUT_START, MAX_STEPS)
    with _pool(result.policy, 1 if result.settings.workers == 1 else None) as pool:
        page, _ = policy_page(subject, seeds, map_=pool.map)
    write_atomically(folder / "report.html", page)


def _subject(where: PolicyLike) -> Subject:
    policy = load_policy(where)
    if isinstance(where, Policy):
        return Subject(policy, f"{policy.task.name} policy", str(policy))
    file = policy_path(where)
    # Pages get passed around, so they name no folder above the run's own.
    name = file.resolve().parent.name if file.name == "best.policy" else file.stem
    return Subject(policy, name, read_text(file), run_behind(policy, file), zoo_entry(file))


def _seeds(subjects: Sequence[Subject], episodes: int | None, first: int, max_steps: int) -> range:
    if max_steps < 1:
        raise UserError(f"max_steps must be at least 1, not {max_steps}")
    if episodes is None:
        episodes = min(affordable_episodes(shortened(each.policy, max_steps)) for each in subjects)
    return held_out_seeds(episodes, first)


def _pool(policy: Policy, workers: int | None) -> Pool:
    """Workers pay from the start on pixels; any other page is done before they would be ready."""
    if workers is None:
        workers = min(cpu_count(), _MOST_WORKERS) if image_inputs(policy) else 1
    return Pool(workers)


def _check_replay(seeds: Sequence[int], steps: range | None) -> None:
    if len(seeds) > MOMENTS:
        raise UserError(f"a page replays at most {MOMENTS} seeds, not {len(seeds)}")
    for seed in seeds:
        if not 0 <= seed < 2**32:
            raise UserError(f"a seed is from 0 to {2**32 - 1}, not {seed}")
    if steps is None:
        return
    if not (isinstance(steps, range) and steps and steps.start >= 0 and steps.step == 1):
        raise UserError(f"give the steps as a rising range from 0 or later, not {steps!r:.100}")
