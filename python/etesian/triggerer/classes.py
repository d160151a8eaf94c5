"""Finding a trigger's class, as its file is now."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from etesian.client.channel import Message
from etesian.config import plugins
from etesian.utils.module_loading import import_string
from etesian.values.triggers import BaseTrigger
from etesian.worker import sources
from etesian.worker.dag_file import DagFile, extend_path


class Classes:
    """Use it from one thread at a time."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Any] = {}
        # For each of the users' modules, its file and when that was changed.
        self._stamps: dict[str, tuple[str, int | None]] = {}

    def find(self, classpath: str, job: Message) -> Any:
        if any(_changed_at(file) != stamp for file, stamp in self._stamps.values()):
            self._forget()
        key = (classpath, job["file"])
        if key not in self._found:
            extend_path(job)
            importlib.invalidate_caches()
            try:
                plugins.import_own()
                self._found[key] = _load(classpath, job)
            finally:
                self._note_modules()
        return self._found[key]

    def _note_modules(self) -> None:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            is_users = str(file).startswith(tuple(sources.user_folders))
            if is_users and file.endswith(".py") and not sources.is_installed(file):
                self._stamps.setdefault(name, (file, _changed_at(file)))

    def _forget(self) -> None:
        """Triggers that are running keep the code that they started with."""
        for name in self._stamps:
            sys.modules.pop(name, None)
        self._stamps.clear()
        self._found.clear()
        plugins.forget()


def _changed_at(file: str) -> int | None:
    try:
        return os.stat(file).st_mtime_ns
    except OSError:
        return None


def _load(classpath: str, job: Message) -> Any:
    try:
        return import_string(classpath)
    except ImportError as error:
        # A DAG file's module has a made-up name, and a zipped DAG's helpers are not on the path until it is imported.
        imported = DagFile().imported(job)
        module, _, name = classpath.rpartition(".")
        if hasattr(sys.modules.get(module), name):
            return import_string(classpath)
        for cls in reversed(list(_subclasses(BaseTrigger))):
            if cls.__name__ == name and getattr(sys.modules.get(cls.__module__), "__file__", None) == job["file"]:
                return cls
        causes = [str(error), *(each["cause"] for each in imported.errors)]
        raise ImportError(f"serialize() names {classpath!r}, which cannot be imported: {'; '.join(causes)}") from error


def class_in_this_process(classpath: str) -> Any:
    """For `dag.test()`, whose trigger may be a class that a test's function has made."""
    try:
        return import_string(classpath)
    except ImportError:
        if named := [cls for cls in _subclasses(BaseTrigger) if cls.__name__ == classpath.rpartition(".")[2]]:
            return named[-1]
        raise


def _subclasses(cls: Any) -> Iterator[type]:
    for each in cls.__subclasses__():
        yield each
        yield from _subclasses(each)
