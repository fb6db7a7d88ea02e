"""Loads a user's own environments, properties, graph functions and operators."""

import importlib
import sys
from pathlib import Path

import cloudpickle

from deap_xai.core.errors import UserError, raised_by_user


def import_user_code(module_or_file: str) -> None:
    """Import a Python file, or a module that is installed or in the current folder."""
    path = Path(module_or_file).expanduser().resolve()
    is_file = module_or_file.endswith(".py") or "/" in module_or_file
    if is_file and not path.is_file():
        raise UserError(f"cannot import {module_or_file}: there is no such file")
    sys.path.insert(0, str(path.parent if is_file else Path.cwd()))
    try:
        module = importlib.import_module(path.stem if is_file else module_or_file)
    except UserError:
        raise
    except Exception as error:
        raise raised_by_user(error, f"cannot import {module_or_file}") from error
    if is_file:
        if Path(getattr(module, "__file__", None) or "").resolve() != path:
            raise UserError(f"cannot import {module_or_file}: a module has its name; rename it")
        cloudpickle.register_pickle_by_value(module)  # A cluster's workers lack the file.
