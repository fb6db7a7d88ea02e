"""What there is to play."""

from deap_xai.core.source import literal_text
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.tasks.atari.games import games
from deap_xai.tasks.gym.spec import registered_ids
from deap_xai.tasks.registry import make_task


def task_names() -> dict[str, list[str]]:
    return {
        "Built in": ["2048"],
        "Gymnasium (those with discrete actions)": registered_ids(),
        "Atari": games(),
    }


def describe_task(name: str) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """A task's main facts, and each property's form, type and meaning."""
    task = make_task(name)
    facts = {
        "task": task.name,
        "genomes": ", ".join(task.kinds),
        "actions": ", ".join(task.actions),
        "options": literal_text(task.options.model_dump()),
    }
    properties = [
        (
            f"{each.name}({', '.join('abcdefgh'[: each.arity])})".removesuffix("()"),
            "Boolean" if each.boolean else "number",
            each.meaning,
        )
        for each in (task.vocabulary.properties if isinstance(task, RuleTask) else ())
    ]
    return facts, properties
