"""What the installed provider packages declare about themselves."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple


class ProviderInfo(NamedTuple):
    version: str
    data: dict[str, Any]


@functools.cache
def installed() -> dict[str, ProviderInfo]:
    from importlib.metadata import entry_points

    found = {}
    for entry in entry_points(group="apache_airflow_provider"):
        # The standard provider is ours, whichever one is installed.
        if entry.dist and not entry.module.startswith("airflow.providers.standard."):
            data = entry.load()()
            found[data["package-name"]] = ProviderInfo(entry.dist.version, data)
    return found


def entries(kind: str) -> list[tuple[str, dict[str, str]]]:
    """Every provider's entries of one kind, such as `connection-types`, each with its package's name."""
    return [(package, entry) for package, info in installed().items() for entry in info.data.get(kind, ())]


def listed(kind: str) -> list[str]:
    """For the kinds whose entries are plain dotted paths, such as `filesystems`."""
    return [name for info in installed().values() for name in info.data.get(kind, ())]


def asset_uri_handler(scheme: str) -> str | None:
    """The dotted path of the function that normalises this scheme's URIs."""
    handlers = (entry.get("handler") for _, entry in entries("asset-uris") if scheme in entry["schemes"])
    return next(filter(None, handlers), None)


def task_decorator(name: str) -> str | None:
    """The dotted path of a provider's `@task.NAME`."""
    return next((entry["class-name"] for _, entry in entries("task-decorators") if entry["name"] == name), None)


def default_setting(section: str, key: str) -> str | None:
    sections = (info.data.get("config", {}).get(section, {}) for info in installed().values())
    return next((each["options"][key]["default"] for each in sections if key in each.get("options", ())), None)
