"""Finding the hooks and SQL dialects that installed provider packages declare."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from etesian.exceptions import AirflowException
from etesian.hooks.filesystem import FSHook
from etesian.hooks.package_index import PackageIndexHook
from etesian.utils.module_loading import import_string, qualname


class HookInfo(NamedTuple):
    hook_class_name: str
    connection_type: str
    package_name: str

    @property
    def connection_id_attribute_name(self) -> str:
        return str(import_string(self.hook_class_name).conn_name_attr)

    @property
    def hook_name(self) -> str:
        return str(import_string(self.hook_class_name).hook_name)


class DialectInfo(NamedTuple):
    name: str
    dialect_class_name: str
    provider_name: str


class ProviderInfo(NamedTuple):
    version: str
    data: dict[str, Any]


@functools.cache
def _installed() -> dict[str, ProviderInfo]:
    from importlib.metadata import entry_points

    found = {}
    for entry in entry_points(group="apache_airflow_provider"):
        # The standard provider is ours, whichever one is installed.
        if entry.dist and not entry.module.startswith("airflow.providers.standard."):
            data = entry.load()()
            found[data["package-name"]] = ProviderInfo(entry.dist.version, data)
    return found


class ProvidersManager:
    @property
    def providers(self) -> dict[str, ProviderInfo]:
        return _installed()

    @property
    def hooks(self) -> dict[str, HookInfo]:
        """By connection type."""
        hooks = {own.conn_type: HookInfo(qualname(own), own.conn_type, "etesian") for own in (FSHook, PackageIndexHook)}
        for package, entry in self._entries("connection-types"):
            hooks[entry["connection-type"]] = HookInfo(entry["hook-class-name"], entry["connection-type"], package)
        return hooks

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        return {
            entry["dialect-type"]: DialectInfo(entry["dialect-type"], entry["dialect-class-name"], package)
            for package, entry in self._entries("dialects")
        }

    def asset_uri_handler(self, scheme: str) -> Any:
        """The function with which a provider normalises this scheme's URIs, or None."""
        for _, entry in self._entries("asset-uris"):
            if scheme in entry["schemes"] and entry.get("handler"):
                return import_string(entry["handler"])
        return None

    def taskflow_decorator(self, name: str) -> Any:
        """A provider's `@task.NAME`, or None."""
        paths = (entry["class-name"] for _, entry in self._entries("task-decorators") if entry["name"] == name)
        return next(map(import_string, paths), None)

    @property
    def filesystem_module_names(self) -> list[str]:
        return [name for info in self.providers.values() for name in info.data.get("filesystems", ())]

    def initialize_providers_queues(self) -> None:
        """Nothing here needs preparing."""

    @property
    def queue_class_names(self) -> list[str]:
        return [name for info in self.providers.values() for name in info.data.get("queues", ())]

    def default_setting(self, section: str, key: str) -> str | None:
        sections = (info.data.get("config", {}).get(section, {}) for info in self.providers.values())
        return next((each["options"][key]["default"] for each in sections if key in each.get("options", ())), None)

    def _entries(self, kind: str) -> list[tuple[str, dict[str, str]]]:
        return [(package, entry) for package, info in self.providers.items() for entry in info.data.get(kind, ())]


def hook_for(connection: Any, hook_params: dict[str, Any] | None = None) -> Any:
    """A new hook of the class that serves the connection's type."""
    info = ProvidersManager().hooks.get(connection.conn_type)
    if info is None:
        raise AirflowException(
            f"no installed provider has a hook for connection {connection.conn_id!r}, "
            f"whose type is {connection.conn_type!r}"
        )
    hook_class = import_string(info.hook_class_name)
    return hook_class(**{hook_class.conn_name_attr: connection.conn_id}, **(hook_params or {}))
