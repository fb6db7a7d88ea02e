"""The commands that say what there is to play, and with what."""

from typing import Annotated

from typer import Argument

import deap_xai
from deap_xai.cli.arguments import AsJson, Imports, TaskOptions, assignments
from deap_xai.cli.output import interval, print_json, table
from deap_xai.core.errors import UserError


def tasks(
    task: Annotated[str | None, Argument(help="Describe this task alone.")] = None,
    imports: Imports = None,
) -> None:
    """List the tasks, or one task's actions, options and properties."""
    from textwrap import fill

    from deap_xai.api.catalogue import describe_task, task_names

    if task is None:
        print(
            "\n\n".join(
                fill(f"{kind}: {', '.join(names)}", 100, break_on_hyphens=False)
                for kind, names in task_names().items()
            )
        )
        return
    facts, properties = describe_task(task)
    print("\n".join(f"{name}: {value}" for name, value in facts.items()))
    if properties:
        print(f"\n{table(['property', 'type', 'meaning'], properties)}")


def check(
    task: Annotated[str, Argument(help="A task of your own, or one that you added to.")],
    options: TaskOptions = None,
    imports: Imports = None,
) -> None:
    """Check an environment and its properties, determinism included."""
    from deap_xai.search.settings import merged

    if problems := deap_xai.check_task(task, **merged(assignments(options))):
        raise UserError("\n".join(problems))
    print(f"No problem found in {task}.")


def zoo(as_json: AsJson = False, imports: Imports = None) -> None:
    """List the policies that ship with deap_xai; use one as zoo:NAME."""
    from deap_xai.tasks.policy import zoo as entries

    if as_json:
        print_json(entries())
        return
    rows = [
        (
            each["name"],
            each["task"],
            each["size"],
            each["lookahead"],
            each["held_out"]["mean"][each["score"]],
            interval(each["held_out"]["interval"][each["score"]]),
            each["origin"],
        )
        for each in entries()
    ]
    print(table(["name", "task", "size", "lookahead", "held out", "95% interval", "origin"], rows))
