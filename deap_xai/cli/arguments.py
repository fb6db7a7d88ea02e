"""Arguments that several commands share."""

import tomllib
from typing import Annotated, Any

from typer import Argument, Option

from deap_xai.core.errors import UserError


def _import_all(names: list[str] | None) -> None:
    for name in names or ():
        from deap_xai.api.user_code import import_user_code

        import_user_code(name)


Imports = Annotated[
    list[str] | None,
    Option(
        "--import",
        metavar="MODULE_OR_FILE",
        help="Load your own environments, properties, graph functions or operators.",
        callback=_import_all,
    ),
]
PolicyName = Annotated[
    str, Argument(metavar="POLICY", help="A policy file, a run folder or zoo:NAME.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Workers = Annotated[int | None, Option(help="Processes; by default, all cores if that pays.")]
EpisodeCount = Annotated[int | None, Option("--episodes", help="How many episodes to play.")]
TaskOptions = Annotated[
    list[str] | None, Option("--option", metavar="KEY=VALUE", help="Change a task option.")
]


def assignments(pairs: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE arguments. A value is read as in TOML, or else taken as text."""
    values = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise UserError(f"expected KEY=VALUE, not {pair!r}")
        words = {"none": None, "true": True, "false": False}
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            if text.startswith("[") and text.endswith("]"):  # The shell ate the items' quotes.
                values[key] = [item.strip() for item in text[1:-1].split(",")]
            else:
                values[key] = words.get(text.lower(), text)
    return values


def given(**values: Any) -> dict[str, Any]:
    """The arguments that the user set."""
    return {key: value for key, value in values.items() if value is not None}
