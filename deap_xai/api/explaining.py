"""Jobs that explain, compare and simplify policies. Their figures are plain JSON values."""

import io
import json
import random
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from deap_xai.api.policies import is_an_input
from deap_xai.core.errors import UserError
from deap_xai.core.files import destination, write_atomically
from deap_xai.core.seeds import HELD_OUT_START, held_out_seeds, validation_seeds
from deap_xai.core.source import Source
from deap_xai.explain import populations
from deap_xai.explain.comparison import comparison
from deap_xai.explain.explanation import default_episodes, explanation
from deap_xai.explain.simplification import checked, simplified
from deap_xai.search.pool import Pool
from deap_xai.search.result import Result
from deap_xai.tasks.policy import Policy, PolicyLike, load_policy


def explain_policy(
    policy: PolicyLike,
    episodes: int | None = None,
    *,
    seed: int = HELD_OUT_START,
    frame: int | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
    """Measure what a policy does, and return what `deap-xai explain --json` prints.

    `frame` is the one that saliency maps perturb: by default the newest that the graph reads.
    """
    loaded = load_policy(policy)
    with Pool(workers) as pool:
        return explanation(loaded, _seeds(loaded, episodes, seed), frame=frame, map_=pool.map)


def compare(
    first: PolicyLike,
    second: PolicyLike,
    episodes: int | None = None,
    *,
    seed: int = HELD_OUT_START,
    normalise: bool = True,
    workers: int | None = None,
) -> dict[str, Any]:
    """Compare two policies for one task, and return what `deap-xai compare --json` prints.

    With `normalise=False` they are neither rotated, pruned nor literalised.
    """
    one, two = load_policy(first), load_policy(second)
    with Pool(workers) as pool:
        return comparison(one, two, _seeds(one, episodes, seed), normalise=normalise, map_=pool.map)


def simplify(
    policy: PolicyLike,
    path: str | PathLike[str] | None = None,
    *,
    episodes: int | None = None,
    exact: bool = False,
    workers: int | None = None,
) -> dict[str, Any]:
    """Shrink a policy, and return what `deap-xai simplify --json` prints.

    Cuts are chosen on `episodes` validation games, and the result is then checked on as many
    held-out ones. Its text is under "policy", and is also written to `path` if given. With
    `exact`, only changes that hold in every state are made.
    """
    original, file = load_policy(policy), None if path is None else destination(path)
    if file and is_an_input(file, policy):  # The fresh episodes may yet refute a cut.
        raise UserError(f"{path} is the policy or code that it needs; write to another file")
    count = min(200, original.task.held_out_episodes // 3 or 1) if episodes is None else episodes
    fresh = held_out_seeds(count)
    smaller, steps = simplified(original, validation_seeds(count), exact=exact)
    if file:
        smaller.save(file)
    with Pool(workers) as pool:
        check = checked(original, smaller, fresh, pool.map)
    return {
        "policy": str(smaller),
        "score": original.task.score,
        "original_size": original.size,
        "size": smaller.size,
        "lookahead": smaller.lookahead,
        "caveat": original.task.caveat(),
        "steps": [step._asdict() for step in steps],
        "recorded_episodes": 0 if exact else count,
        "check": check,
    }


def analyse_population(
    population: Result | str | PathLike[str] | Sequence[PolicyLike],
    episodes: int | None = None,
    *,
    sample: int = 100,
    distances: Sequence[str] = populations.DEFAULT_DISTANCES,
    seed: int = HELD_OUT_START,
    plot: str | PathLike[str] | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
    """Relate metrics and distances to the score; what `deap-xai population --json` prints.

    `population` is some policies, or the result or folder of a run with `archive = true`. At most
    `sample` different policies are drawn from it, and each plays the same held-out episodes.
    `plot` names a .png, .svg or .pdf file for the figure.
    """
    file = None if plot is None else destination(plot, ".png", ".svg", ".pdf")
    if sample < 2:
        raise UserError(f"sample must be at least 2, not {sample}")
    if isinstance(population, Result | str | PathLike):
        champion, programs = _archive(population)
        task = champion.task
        policies = [
            Policy(task, task.read(Source.parse(each))) for each in _drawn(programs, sample)
        ]
    else:
        policies = list(map(load_policy, _drawn(list(population), sample)))
    if len(policies) < 2:
        raise UserError(f"a population needs at least two different policies, not {len(policies)}")
    with Pool(workers) as pool:
        seeds = _seeds(policies[0], episodes, seed)
        analysis = populations.analyse(policies, seeds, distances, pool.map)
    if file:
        from deap_xai.report.population_plots import population_figure  # Loads matplotlib.

        content = io.BytesIO()
        population_figure(analysis).savefig(content, format=file.suffix[1:])
        write_atomically(file, content.getvalue())
    return analysis


def _seeds(policy: Policy, episodes: int | None, first: int) -> range:
    return held_out_seeds(default_episodes(policy.task) if episodes is None else episodes, first)


def _drawn(items: list[Any], count: int) -> list[Any]:
    """At most `count` of `items`, in their order, and the same ones every time."""
    places = random.Random(0).sample(range(len(items)), min(count, len(items)))
    return [items[place] for place in sorted(places)]


def _archive(run: Result | str | PathLike[str]) -> tuple[Policy, list[str]]:
    """A run's champion, and the different programs that it scored."""
    missing = "has no archive; evolve with the setting archive = true (--set archive=true)"
    if isinstance(run, Result):
        if not run.last.archive:
            raise UserError(f"this run {missing}")
        programs = [entry["program"] for entries in run.last.archive for entry in entries]
        return run.policy, list(dict.fromkeys(programs))
    path = Path(run).expanduser() / "archive.jsonl"
    champion = load_policy(run)
    if not path.is_file():
        raise UserError(f"{run} {missing}")
    try:
        with path.open(encoding="utf-8") as lines:
            programs = [str(json.loads(line)["program"]) for line in lines]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"cannot read {path}: {error!r:.200}") from None
    return champion, list(dict.fromkeys(programs))
