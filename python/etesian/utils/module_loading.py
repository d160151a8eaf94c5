"""Importing by name."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from etesian.utils import plugin_imports


def import_string(dotted_path: str) -> Any:
    """The object that `package.module.name` names."""
    module, _, name = dotted_path.rpartition(".")
    if not module:
        raise ImportError(f"{dotted_path!r} is not of the form module.name")
    try:
        return getattr(importlib.import_module(module), name)
    except AttributeError as error:
        raise ImportError(f"module {module!r} has no {name!r}") from error


def qualname(o: Any) -> str:
    """The dotted name of a class or function, or of any other object's class."""
    named = o if hasattr(o, "__qualname__") else type(o)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("builtins.")


def is_valid_dotpath(path: object) -> bool:
    return isinstance(path, str) and path.isascii() and all(part.isidentifier() for part in path.split("."))


def iter_namespace(ns: ModuleType) -> Iterator[Any]:
    import pkgutil

    return pkgutil.iter_modules(ns.__path__, f"{ns.__name__}.")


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
        if (injected := plugin_imports.class_named(package, name)) is not None:
            return injected
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    vars(sys.modules[package])["__getattr__"] = attribute


def import_when_used(module: str, source: str, *names: str) -> None:
    """Gives `module` these names of `source`, which is not imported until one of them is asked for."""
    members = vars(sys.modules[module])
    otherwise = members.get("__getattr__")

    def attribute(name: str) -> Any:
        if name in names:
            return import_string(f"{source}.{name}")
        if otherwise:
            return otherwise(name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    members["__getattr__"] = attribute


class DeprecatedImportWarning(FutureWarning):
    """Given for a provider's old paths. Airflow's own old paths give no warning here."""


def add_deprecated_classes(module_imports: Mapping[str, Mapping[str, str]], package: str, **_: object) -> None:
    """How a provider keeps old paths alive: by old module, each old name's new dotted path."""
    for name, moved in module_imports.items():
        full_name = package if name == package else f"{package}.{name}"

        def attribute(name: str, moved: Mapping[str, str] = moved, old: str = full_name) -> Any:
            if name in moved:
                path, value = moved[name], import_string(moved[name])
            elif "*" in moved and not name.startswith("__"):
                path, value = f"{moved['*']}.{name}", getattr(importlib.import_module(moved["*"]), name)
            else:
                raise AttributeError(name)
            warnings.warn(f"{old}.{name} has moved to {path}", DeprecatedImportWarning, stacklevel=2)
            return value

        vars(sys.modules.setdefault(full_name, ModuleType(full_name)))["__getattr__"] = attribute
