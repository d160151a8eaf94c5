"""Airflow 1.10 let a plugin's classes be imported as if they were built in.

Both `from airflow.operators import MyOperator` and `from airflow.operators.my_plugin import MyOperator` work.
So does `from airflow.macros.my_plugin import my_macro`, which Airflow 2 kept.
"""

from __future__ import annotations

from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from etesian import dialect

_KINDS = {f"airflow.{kind}": kind for kind in ("operators", "hooks", "sensors", "macros")}


def _offered(package: str) -> dict[str, dict[str, Any]]:
    """By plugin's name, and then by class's name."""
    from etesian.config.plugins import plugins

    kinds = ("operators", "sensors") if package == "airflow.operators" else (_KINDS[package],)
    offered = {
        plugin.name: {each.__name__: each for kind in kinds for each in getattr(plugin, kind, ())}
        for plugin in plugins()
    }
    return {name: classes for name, classes in offered.items() if classes}


def class_named(package: str, name: str) -> Any:
    if package in _KINDS and not name.startswith("_"):
        for classes in _offered(package).values():
            if name in classes:
                dialect.note_removed_name(f"{package}.{name}")
                return classes[name]
    return None


class PluginFinder:
    """A finder and loader for `sys.meta_path`."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, plugin = name.rpartition(".")
        known = package in _KINDS and not plugin.startswith("_") and plugin in _offered(package)
        return ModuleSpec(name, cls) if known else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        package, _, plugin = module.__name__.rpartition(".")
        vars(module).update(_offered(package)[plugin])
