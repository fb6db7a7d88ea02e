"""The commands that search."""

import re
import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import deap_xai
from deap_xai.cli.arguments import Imports, Workers, assignments, given
from deap_xai.cli.output import interval, notes, table
from deap_xai.cli.progress import watching
from deap_xai.core.errors import UserError

if TYPE_CHECKING:
    from deap_xai.search.result import Result

Generations = Annotated[int | None, Option(help="Stop after this many generations in all.")]
Minutes = Annotated[float | None, Option(help="Search for this long.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting of config.toml.")
]


def evolve(
    task: Annotated[str | None, Argument(help="2048, an Atari game or a Gymnasium id.")] = None,
    policy: Annotated[str | None, Option(metavar="rules|mage", help="The genome.")] = None,
    preset: Annotated[str | None, Option(metavar="default|paper", help="The search.")] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings.")] = None,
    seed: Annotated[int | None, Option(help="Determines the whole search; 0 by default.")] = None,
    workers: Workers = None,
    generations: Generations = None,
    minutes: Minutes = None,
    start: Annotated[str | None, Option("--from", metavar="POLICY", help="Start from it.")] = None,
    out: Annotated[Path | None, Option(help="A new folder; by default one in runs/.")] = None,
    overrides: Overrides = None,
    imports: Imports = None,
) -> None:
    """Evolve a policy, and score it on held-out episodes."""
    name = re.sub(r"\W+", "-", task or "run").lower()
    out = out or Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")
    settings = given(
        task=task, policy=policy, preset=preset, seed=seed, workers=workers, start=start
    )
    settings |= given(generations=generations, minutes=minutes) | _settings(overrides)
    with watching() as observer:
        result = deap_xai.evolve(out=out, config=config, observer=observer, **settings)
    _print(result)


def resume(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    generations: Generations = None,
    minutes: Minutes = None,
    workers: Workers = None,
    overrides: Overrides = None,
    imports: Imports = None,
) -> None:
    """Go on with a run that was stopped, or take it further."""
    settings = given(generations=generations, minutes=minutes, workers=workers)
    with watching() as observer:
        result = deap_xai.resume(folder, observer=observer, **settings | _settings(overrides))
    _print(result)


def _settings(overrides: list[str] | None) -> dict[str, Any]:
    settings = assignments(overrides)
    for key in settings.keys() & {"out", "config", "toolbox", "stats", "observer", "run_folder"}:
        raise UserError(f"{key} is not a setting")
    return settings


def _print(result: "Result") -> None:
    summary, score = result.summary(), result.policy.task.score
    training, held_out = summary["training"], summary["held_out"]
    sizes = [
        (row["size"], row["training"][score], row["validation"] and row["validation"][score])
        for row in summary["sizes"]
    ]
    scores = [
        (name, training["mean"][name], mean, interval(held_out["interval"][name]))
        for name, mean in held_out["mean"].items()
    ]
    counts = f"training ({training['episodes']})", f"held out ({held_out['episodes']})"
    print(f"The best policy of each size (mean {score}), saved in sizes/:")
    print(table(["size", "training", "validation"], sizes), end="\n\n")
    print(result.policy)
    print(table(["mean (episodes)", *counts, "95% interval"], scores), end="\n\n")
    print(notes(summary))
    print(f"{summary['generations']} generations in {summary['seconds']:.0f} s: {result.folder}")
    if result.folder and (report := result.folder / "report.html").exists():
        print(f"To watch it play, open {report}")
