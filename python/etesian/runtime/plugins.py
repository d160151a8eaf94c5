"""Plugins: subclasses of `AirflowPlugin` in the plugins folder, or behind `airflow.plugins` entry points."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import logging
import os
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from etesian.runtime import engine
from etesian.runtime.configuration import airflow_home, conf


def plugin_macros(name: str) -> SimpleNamespace | None:
    for plugin in _plugins():
        if plugin.name == name:
            return SimpleNamespace(**{macro.__name__: macro for macro in getattr(plugin, "macros", ())})
    return None


@functools.cache
def _plugins() -> list[Any]:
    """Imported only when a template asks for a macro that is not built in."""
    found = [entry.load() for entry in importlib.metadata.entry_points(group="airflow.plugins")]
    folder = conf.get("core", "plugins_folder", fallback=os.path.join(airflow_home(), "plugins"))
    for path in engine.request("dag_files", folder=folder, safe_mode=False) if os.path.isdir(folder) else ():
        try:
            found += _plugins_in(os.path.join(folder, path))
        except Exception:
            logging.getLogger(__name__).exception("The plugin file %s cannot be imported", path)
    return found


def _plugins_in(path: str) -> Iterator[Any]:
    module = next((each for each in list(sys.modules.values()) if vars(each).get("__file__") == path), None)
    if module is None:
        spec = importlib.util.spec_from_file_location(f"etesian_plugin_{abs(hash(path))}", path)
        if not spec or not spec.loader:
            return
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    for value in vars(module).values():
        if isinstance(value, type) and any(base.__name__ == "AirflowPlugin" for base in value.__mro__[1:]):
            yield value
