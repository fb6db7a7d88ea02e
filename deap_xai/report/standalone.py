"""Copies plain functions, with all that they use, into code that needs no deap_xai."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any, NewType

import numpy as np

from deap_xai.core.errors import UserError
from deap_xai.core.source import literal_text


def standalone(
    functions: Iterable[Callable[..., Any]], names: Mapping[str, Any] | None = None
) -> str:
    """Source for `functions` and the imports, constants, helpers and classes that they use.

    `names` are further modules and constants to define. Decorators and annotations are dropped,
    as they would need deap_xai.
    """
    copier = _Copier()
    for name, value in (names or {}).items():
        copier.bind(name, value)
    for function in functions:
        copier.bind(function.__name__, function)
    head = "\n\n".join("\n".join(lines) for lines in (sorted(copier.imports), copier.constants))
    return "\n\n\n".join(filter(None, [head.strip(), *copier.definitions]))


class _Copier:
    def __init__(self) -> None:
        self.bound: dict[str, Any] = {}
        self.imports: set[str] = set()
        self.constants: list[str] = []
        self.definitions: list[str] = []

    def bind(self, name: str, value: Any) -> None:
        """Make `name` mean `value` in the exported code."""
        if name in self.bound:
            if self.bound[name] is not value:
                raise UserError(f"cannot export: two different things are called {name!r}")
            return
        self.bound[name] = value
        value = getattr(value, "py_func", value)  # The plain function behind a numba one.
        if isinstance(value, ModuleType) and not value.__name__.startswith("deap_xai"):
            self.imports.add(f"import {value.__name__}" + _alias(value.__name__, name))
        elif module := _library_of(value):
            self.imports.add(
                f"from {module} import {value.__name__}" + _alias(value.__name__, name)
            )
        elif isinstance(value, NewType):
            self.bind("NewType", NewType)
            self.constants.append(f"{name} = NewType({literal_text(name)}, object)")
        elif callable(value):
            self._define(name, inspect.unwrap(value))
        else:
            self.constants.append(f"{name} = {self._literal(name, value)}")

    def _define(self, name: str, function: Any) -> None:
        try:
            source = textwrap.dedent(inspect.getsource(function))
            tree = ast.parse(source).body[0]
        except (OSError, TypeError, SyntaxError):
            raise UserError(f"cannot export {name}: its source code is not available") from None
        if isinstance(tree, ast.ClassDef):  # Its decorators and fields make it what it is.
            scope = vars(sys.modules[function.__module__])
        elif isinstance(function, FunctionType) and isinstance(tree, ast.FunctionDef):
            scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
            tree.decorator_list = []
        else:
            raise UserError(f"cannot export {name}: write it as a plain function, with def")
        tree.name = name
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                node.returns = None
            elif isinstance(node, ast.arg):
                node.annotation = None
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for used in sorted({node.id for node in names} - local):
            if used in scope:
                self.bind(used, scope[used])
        self.definitions.append(ast.unparse(_VerbatimFStrings(source).visit(tree)))

    def _literal(self, name: str, value: Any) -> str:
        if isinstance(value, np.ndarray):
            self.bind("np", np)
            return literal_text(value)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not np.isfinite(value):
            return f'float("{value}")'
        try:
            ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            raise UserError(f"cannot export {name}: it is not a plain value") from None
        return repr(value)


class _VerbatimFStrings(ast.NodeTransformer):
    """From Python 3.12, `ast.unparse` may quote an f-string in a way that 3.11 cannot read."""

    def __init__(self, source: str) -> None:
        self.source = source

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.Name:
        text = ast.get_source_segment(self.source, node) or ""
        return ast.Name(f"({text})" if "\n" in text else text)


def _library_of(value: Any) -> str | None:
    """The installed module that `value` can be imported from; None for our code and users'."""
    module = inspect.getmodule(value) if hasattr(value, "__name__") else None
    if module is None or module.__name__.partition(".")[0] in ("deap_xai", "__main__"):
        return None
    installed = module.__name__.partition(".")[0] in sys.stdlib_module_names or any(
        folder in getattr(module, "__file__", "") for folder in ("site-packages", "dist-packages")
    )
    return module.__name__ if installed else None


def _alias(original: str, name: str) -> str:
    return "" if name == original else f" as {name}"
