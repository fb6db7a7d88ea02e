"""The commands that take one saved policy."""

from pathlib import Path
from typing import Annotated

from typer import Option

import deap_xai
from deap_xai.cli.arguments import (
    AsJson,
    EpisodeCount,
    Imports,
    PolicyName,
    TaskOptions,
    Workers,
    assignments,
    given,
)
from deap_xai.cli.output import interval, notes, print_json, table


def evaluate(
    policy: PolicyName,
    episodes: EpisodeCount = None,
    seed: Annotated[int | None, Option(help="The first seed; 1 by default.")] = None,
    workers: Workers = None,
    options: TaskOptions = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Score a policy on seeds that no search trains on."""
    result = deap_xai.evaluate(
        policy, episodes, workers=workers, options=assignments(options), **given(seed=seed)
    )
    if as_json:
        print_json(result)
        return
    rows = [
        (name, mean, interval(result["interval"][name])) for name, mean in result["mean"].items()
    ]
    print(table(["measure", "mean", "95% interval"], rows), end="\n\n")
    print(
        f"{len(result['episodes']):,} episodes, {result['distinct_episodes']:,} of them distinct."
    )
    print(notes(result))


def show(policy: PolicyName, imports: Imports = None) -> None:
    """Print a policy."""
    from deap_xai.api.policies import policy_text

    print(policy_text(policy), end="")


def export(
    policy: PolicyName,
    output: Annotated[Path | None, Option("--output", "-o", help="A .py file to write.")] = None,
    imports: Imports = None,
) -> None:
    """Write a policy as Python code that does not need deap_xai."""
    code = deap_xai.export(policy, output)
    if output is None:
        print(code, end="")
