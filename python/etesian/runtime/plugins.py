"""Plugins: subclasses of `AirflowPlugin` in the plugins folder, or behind `airflow.plugins` entry points."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from etesian.runtime import engine
from etesian.runtime.configuration import airflow_home, conf


class AirflowPlugin:
    """Templates find `macros` under the plugin's name, and `listeners` are called. `timetables` need no registering."""

    name: str | None = None
    macros: Sequence[Any] = ()
    listeners: Sequence[Any] = ()
    timetables: Sequence[Any] = ()

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        """Called once in each process that loads the plugins."""


_SETS_VARIABLES = rb"\benviron\s*(\[.*\]\s*\+?=(?!=)|\.(update|setdefault|pop)\b|\|=)|\b(putenv|load_dotenv)\s*\("

_found: list[Any] | None = None
_started: set[type] = set()
# Each file or entry point that could not be loaded, and why.
failures: list[tuple[str, BaseException]] = []


def plugins() -> list[Any]:
    """Imported on first use. A plugin that asks while it is being imported gets those found so far."""
    global _found
    if _found is None:
        from importlib.metadata import entry_points

        _found = []
        for path in _files_in(conf.get("core", "plugins_folder", fallback=os.path.join(airflow_home(), "plugins"))):
            _add(_found, path, partial(_members_of, path))
        for entry in entry_points(group="airflow.plugins"):
            _add(_found, entry.value, partial(_target_of, entry))
    return _found


def load_those_that_set_variables(folder: str) -> None:
    """Airflow imports every plugin before a task, and teams count on that to set `PATH` or `JAVA_HOME` for all tasks.

    The other files wait until they are needed, since the folder often holds all of a team's operators.
    """
    # The engine knows which files are ignored, but would then walk the folder again before every launch.
    if any(map(_sets_variables, _all_modules_in(folder))):
        for path in filter(_sets_variables, _files_in(folder)):
            _add([], path, partial(_members_of, path))


def _sets_variables(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return bool(re.search(_SETS_VARIABLES, file.read()))
    return False


def _all_modules_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        yield from (os.path.join(parent, name) for name in names if name.endswith(".py"))


def _files_in(folder: str) -> list[str]:
    names = engine.request("dag_files", folder=folder, safe_mode=False) if os.path.isdir(folder) else ()
    return [os.path.join(folder, name) for name in names if name.endswith(".py")]


def plugin_macros(name: str) -> SimpleNamespace | None:
    for plugin in plugins():
        if plugin.name == name:
            return SimpleNamespace(**{macro.__name__: macro for macro in plugin.macros})
    return None


def _add(found: list[Any], source: str, load: Callable[[], list[Any]]) -> None:
    try:
        for value in load():
            is_plugin = (
                issubclass(type(value), type) and issubclass(value, AirflowPlugin) and value is not AirflowPlugin
            )
            if (
                is_plugin
                and value not in found
                and (not value.name or all(value.name != other.name for other in found))
            ):
                if value not in _started:
                    value().on_load()
                    _started.add(value)
                found.append(value)
    except (Exception, SystemExit) as error:
        failures.append((source, error))
        logging.getLogger(__name__).warning("The plugin %s cannot be imported: %r", source, error)


def _target_of(entry: Any) -> list[Any]:
    return [entry.load()]


def _members_of(path: str) -> list[Any]:
    return list(vars(_module_at(path)).values())


def _module_at(path: str) -> ModuleType:
    """The module that a DAG file gets for that file too, so that its code runs once."""
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == path:
            return module
    stem = os.path.splitext(os.path.basename(path))[0]
    if (
        stem.isidentifier()
        and stem not in sys.modules
        and getattr(importlib.util.find_spec(stem), "origin", "") == path
    ):
        return importlib.import_module(stem)
    spec = importlib.util.spec_from_file_location(f"etesian_plugin_{abs(hash(path))}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
