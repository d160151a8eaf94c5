"""What the installed provider packages declare about themselves."""

from __future__ import annotations

import functools
import sys
from typing import Any, NamedTuple


class ProviderInfo(NamedTuple):
    version: str
    data: dict[str, Any]


_described: dict[str, ProviderInfo] = {}


@functools.cache
def _entry_points() -> list[Any]:
    from importlib.metadata import entry_points

    # The standard provider is ours, whichever one is installed.
    found = entry_points(group="apache_airflow_provider")
    return [entry for entry in found if entry.dist and not entry.module.startswith("airflow.providers.standard.")]


def installed() -> dict[str, ProviderInfo]:
    """A provider that asks while its own package is being imported, as Cosmos does, gets only the others."""
    for entry in _entry_points():
        if entry.value not in _described and not _is_being_imported(entry.module.partition(".")[0]):
            _described[entry.value] = ProviderInfo(entry.dist.version, entry.load()())
    return {info.data["package-name"]: info for info in _described.values()}


def _is_being_imported(package: str) -> bool:
    return getattr(getattr(sys.modules.get(package), "__spec__", None), "_initializing", False)


def entries(kind: str) -> list[tuple[str, dict[str, str]]]:
    """Every provider's entries of one kind, such as `connection-types`, each with its package's name."""
    return [(package, entry) for package, info in installed().items() for entry in info.data.get(kind, ())]


def listed(kind: str) -> list[str]:
    """For the kinds whose entries are plain dotted paths, such as `filesystems`."""
    return [name for info in installed().values() for name in info.data.get(kind, ())]


def asset_uri_handler(scheme: str) -> str | None:
    """The dotted path of the function that normalises this scheme's URIs."""
    declared = entries("asset-uris") + entries("dataset-uris")
    handlers = (entry.get("handler") for _, entry in declared if scheme in entry["schemes"])
    return next(filter(None, handlers), None)


def task_decorator(name: str) -> str | None:
    """The dotted path of a provider's `@task.NAME`."""
    return next((entry["class-name"] for _, entry in entries("task-decorators") if entry["name"] == name), None)


def default_setting(section: str, key: str) -> str | None:
    sections = (info.data.get("config", {}).get(section, {}) for info in installed().values())
    return next((each["options"][key]["default"] for each in sections if key in each.get("options", ())), None)
