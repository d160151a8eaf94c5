"""Import paths from before providers were packages of their own, which lead to the installed provider."""

from __future__ import annotations

import functools
import importlib
import io
import os
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# These hold several providers each, so the package's name has two parts.
_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")
_DROPPED = "the installed provider no longer has it, so install an older release"


@functools.cache
def _moves() -> dict[str, list[str]]:
    # A test may have mocked `open`.
    with io.FileIO(os.path.join(os.path.dirname(__file__), "old_paths.txt")) as table:
        entries = table.readall().decode().replace("\n ", " ").splitlines()
    return {f"airflow.{old}": rest for old, *rest in map(str.split, entries) if old != "#"}


def install_hint(module: str | None) -> str | None:
    """How to get a missing module of a provider; None for any other module."""
    parts = (module or "").split(".")
    if parts[:2] != ["airflow", "providers"] or len(parts) < 3 or parts[2] == "standard":
        return None
    name = parts[2:4] if parts[2] in _FAMILIES else parts[2:3]
    return f"install the package apache-airflow-providers-{'-'.join(name)}"


class OldPathFinder:
    """A finder and loader for `sys.meta_path`."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        known = name.startswith("airflow.") and name in _moves()
        return ModuleSpec(name, cls) if known else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(old: ModuleType) -> None:
        path, *renames = _moves()[old.__name__]
        new = _import_provider(old.__name__, f"airflow.providers.{path}")
        new_names = dict(rename.split("=") for rename in renames)

        def attribute(name: str) -> Any:
            if name.startswith("__") and name != "__all__":
                raise AttributeError(name)
            if hasattr(new, name):
                return getattr(new, name)
            elsewhere, _, new_name = new_names.get(name, name).rpartition(".")
            module = _import_provider(old.__name__, f"airflow.providers.{elsewhere}") if elsewhere else new
            if name in new_names and not hasattr(module, new_name):
                raise ImportError(f"{old.__name__}.{name} became {module.__name__}.{new_name}: {_DROPPED}")
            return getattr(module, new_name)

        vars(old)["__getattr__"] = attribute


def _import_provider(old: str, new: str) -> ModuleType:
    try:
        return importlib.import_module(new)
    except ModuleNotFoundError as error:
        if not f"{new}.".startswith(f"{error.name}."):
            raise
        dropped = (error.name or "").count(".") > 3 or error.name == new
        remedy = _DROPPED if dropped else install_hint(new)
        raise ModuleNotFoundError(f"{old} has moved to {new}: {remedy}", name=new) from None
