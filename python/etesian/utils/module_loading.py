"""Importing by name."""

from __future__ import annotations

import importlib
import sys
from typing import Any


def import_string(dotted_path: str) -> Any:
    """The object that `package.module.name` names."""
    module, _, name = dotted_path.rpartition(".")
    if not module:
        raise ImportError(f"{dotted_path!r} is not of the form module.name")
    try:
        return getattr(importlib.import_module(module), name)
    except AttributeError as error:
        raise ImportError(f"module {module!r} has no {name!r}") from error


def reach_submodules(package: str, **names: str) -> None:
    """Lets `import airflow` be followed by `airflow.utils.dates`. `names` adds attributes, each from a submodule."""

    def attribute(name: str) -> Any:
        if name in names:
            return import_string(f"{package}.{names[name]}.{name}")
        try:
            return importlib.import_module(f"{package}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{package}.{name}":
                raise
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    vars(sys.modules[package])["__getattr__"] = attribute
