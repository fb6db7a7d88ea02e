"""The header of a policy file. The file is parsed as Python and never executed."""

import ast
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.files import MAX_DEPTH, is_deeper

FORMAT = 1
MAX_CHARACTERS = 1_000_000
_HEADER = ("format", "task", "options")


@dataclass(frozen=True)
class Source:
    """The statements of a program, and where they came from."""

    filename: str
    body: list[ast.stmt]

    @classmethod
    def parse(cls, text: str, filename: str = "<policy>") -> "Source":
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"{filename}: a policy has at most {MAX_CHARACTERS:,} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                return cls(filename, ast.parse(text).body)
        except SyntaxError as error:
            raise UserError(f"{filename}:{error.lineno or 1}: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise UserError(f"{filename}:1: the policy is nested too deeply") from None
        except ValueError as error:
            raise UserError(f"{filename}:1: {error}") from None

    def error(self, node: ast.AST | None, message: str) -> UserError:
        """An error that points at `node`'s line."""
        return UserError(f"{self.filename}:{getattr(node, 'lineno', 1)}: {message}")

    @property
    def kind(self) -> str:
        """The genome: "mage" if the action is `argmax(...)` or `joystick(...)`, else "rules"."""
        match self.body[-1:]:
            case [ast.Assign(value=ast.Call(func=ast.Name("argmax" | "joystick")))]:
                return "mage"
        return "rules"


@dataclass(frozen=True)
class Header:
    """The task that a policy file names, and the lines that name it."""

    task: str
    options: dict[str, Any]
    lines: dict[str, ast.stmt]


def split_header(source: Source) -> tuple[Header, Source]:
    """A whole policy file's header, and the program after it."""
    values: dict[str, Any] = {}
    lines: dict[str, ast.stmt] = {}
    body = []
    for statement in source.body:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value) if name in _HEADER:
                if name in values:
                    raise source.error(statement, f"{name} is set twice")
                values[name], lines[name] = _literal(value, name, source), statement
            case ast.Assign(
                targets=[ast.Name(name)], value=ast.Dict() | ast.Constant(value=str())
            ) if name != "action":
                raise source.error(statement, unknown("header line", name, _HEADER))
            case _:
                body.append(statement)
    if "format" not in values:
        raise source.error(None, f"a policy starts with the line: format = {FORMAT}")
    if values["format"] != FORMAT:
        message = f"this version reads format {FORMAT}, not {values['format']!r:.20}"
        raise source.error(lines["format"], message)
    if not isinstance(values.get("task"), str):
        raise source.error(lines.get("task"), 'name the task in quotes, as in: task = "2048"')
    options = values.get("options", {})
    if not isinstance(options, dict) or not all(isinstance(key, str) for key in options):
        raise source.error(lines["options"], 'options is a dictionary, as in {"name": value}')
    if not body:
        raise source.error(source.body[-1], "the policy ends before it sets an action")
    return Header(values["task"], options, lines), Source(source.filename, body)


def header_text(task: str, options: Mapping[str, Any]) -> str:
    """The lines that open a policy file."""
    lines = [f"format = {FORMAT}", f"task = {literal_text(task)}"]
    if options:
        lines.append(f"options = {_options_text(options)}")
    return "\n".join(lines)


def _options_text(options: Mapping[str, Any]) -> str:
    """One line, unless a long list of strings (a picture's rows) would bury the other options."""
    if not any(map(_is_long_text_list, options.values())):
        return literal_text(options)
    lines = []
    for key, value in options.items():
        text = literal_text(value)
        if _is_long_text_list(value):
            text = "[\n" + "".join(f"        {literal_text(item)},\n" for item in value) + "    ]"
        lines.append(f"    {literal_text(key)}: {text},\n")
    return "{\n" + "".join(lines) + "}"


def _is_long_text_list(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and all(isinstance(item, str) for item in value)
        and sum(map(len, value)) > 200
    )


def literal_text(value: Any) -> str:
    """A plain value as Python source, with double quotes."""
    if isinstance(value, Mapping):
        pairs = (f"{literal_text(key)}: {literal_text(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, np.ndarray):  # An action of a MultiDiscrete space, in exported code.
        return f"np.array({value.tolist()}, dtype=np.{value.dtype})"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal_text, value)) + "]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _literal(node: ast.expr, name: str, source: Source) -> Any:
    try:
        value = ast.literal_eval(node)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # Else it cannot be saved.
    except (ValueError, TypeError, RecursionError, OverflowError):
        message = f"{name} takes plain values only: quoted text, numbers, True, False or None"
        raise source.error(node, message) from None
    if is_deeper(value, MAX_DEPTH):
        raise source.error(node, f"{name} is nested too deeply: the limit is {MAX_DEPTH} levels")
    return value
