"""Plugins: subclasses of `AirflowPlugin` in the plugins folder, or behind `airflow.plugins` entry points."""

from __future__ import annotations

import importlib.util
import logging
import os
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from etesian.client import engine
from etesian.config.configuration import airflow_home, conf
from etesian.config.entry_points import entry_points_of, packages_with


class AirflowPlugin:
    """Templates find `macros` under the plugin's name, and `listeners` are called. `timetables` need no registering."""

    name: str | None = None
    macros: Sequence[Any] = ()
    listeners: Sequence[Any] = ()
    timetables: Sequence[Any] = ()
    hook_lineage_readers: Sequence[Any] = ()

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        """Called once in each process that loads the plugins."""


_GROUP = "airflow.plugins"
# A provider's plugin changes nothing by being imported, and can take a second, so it waits until a member is needed.
_ONLY_PROVIDERS_DECLARE = all(name.startswith("apache_airflow_providers") for name in packages_with(_GROUP))
_PACKAGED = [] if _ONLY_PROVIDERS_DECLARE else entry_points_of(_GROUP)

_found: list[Any] = []
_started: set[type] = set()
_has_own = _has_providers = False
# Each file or entry point that could not be loaded, and why.
failures: list[tuple[str, BaseException]] = []


def import_own() -> None:
    """Imports every plugin but the providers', once.

    Airflow does so before a DAG file and its tasks, and teams count on it to set `JAVA_HOME` or to patch a library.
    """
    global _has_own
    if _has_own:
        return
    _has_own = True
    for path in _files_in(folder()):
        _add(path, partial(_members_of, path))
    for entry in _PACKAGED:
        if not entry.value.startswith("airflow.providers."):
            _add(entry.value, partial(_target_of, entry))


def plugins() -> list[Any]:
    """Imported on first use. A plugin that asks while it is being imported gets those found so far."""
    global _has_providers
    import_own()
    if not _has_providers:
        _has_providers = True
        for entry in _PACKAGED or entry_points_of(_GROUP):
            if entry.value.startswith("airflow.providers."):
                _add(entry.value, partial(_target_of, entry))
    return _found


def reads_lineage() -> bool:
    """It imports no plugin, which would slow every hook. A task has them all by now if any of them listens."""
    return any(plugin.hook_lineage_readers for plugin in _found)


def forget() -> None:
    """For a process that has dropped users' modules from `sys.modules`."""
    global _has_own, _has_providers
    _has_own = _has_providers = False
    _found.clear()
    failures.clear()


def folder() -> str:
    return os.path.expanduser(
        conf.get("core", "plugins_folder", fallback="") or os.path.join(airflow_home(), "plugins")
    )


def _files_in(root: str) -> list[str]:
    # The engine knows which files are ignored. It checks that answer before every launch, so spare it an empty folder.
    for _, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        if any(name.endswith(".py") for name in names):
            found = engine.request("dag_files", folder=root, safe_mode=False)
            return [os.path.join(root, name) for name in found if name.endswith(".py")]
    return []


def plugin_macros(name: str) -> SimpleNamespace | None:
    for plugin in plugins():
        if plugin.name == name:
            return SimpleNamespace(**{macro.__name__: macro for macro in plugin.macros})
    for source, error in failures:
        logging.getLogger(__name__).warning("The plugin %s cannot be imported: %r", source, error)
    return None


def _add(source: str, load: Callable[[], list[Any]]) -> None:
    try:
        for value in load():
            is_plugin = (
                issubclass(type(value), type) and issubclass(value, AirflowPlugin) and value is not AirflowPlugin
            )
            if (
                is_plugin
                and value not in _found
                and (not value.name or all(value.name != other.name for other in _found))
            ):
                if value not in _started:
                    value().on_load()
                    _started.add(value)
                _found.append(value)
    except (Exception, SystemExit) as error:
        failures.append((source, error))


def _target_of(entry: Any) -> list[Any]:
    return [entry.load()]


def _members_of(path: str) -> list[Any]:
    return list(vars(_module_at(path)).values())


def _module_at(path: str) -> ModuleType:
    """As in Airflow, the module goes by its file's name, even in a subfolder: `import slack` finds `hooks/slack.py`."""
    stem = os.path.splitext(os.path.basename(path))[0]
    name = stem if _may_take(stem, path) else f"etesian_plugin_{zlib.crc32(os.fsencode(path)):08x}"
    # Another plugin may have imported it, and its code should run once.
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == path:
            sys.modules[name] = module
            return module
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        # A DAG file that imports it then gets the real error, and not half a module.
        sys.modules.pop(name, None)
        raise
    return module


def _may_take(name: str, path: str) -> bool:
    """Unlike in Airflow, a plugin's file hides no package and nothing that is installed."""
    if not name.isidentifier() or name.startswith("__") or name in sys.stdlib_module_names:
        return False
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) == path
    rival = importlib.util.find_spec(name)
    if rival is None or rival.origin == path:
        return True
    return rival.submodule_search_locations is None and "-packages/" not in str(rival.origin)
