"""Finding the hooks and SQL dialects that installed provider packages declare."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from etesian.config.providers import ProviderInfo, entries, installed, listed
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


class ProvidersManager:
    @property
    def providers(self) -> dict[str, ProviderInfo]:
        return installed()

    @property
    def hooks(self) -> dict[str, HookInfo]:
        """By connection type."""
        hooks = {own.conn_type: HookInfo(qualname(own), own.conn_type, "etesian") for own in (FSHook, PackageIndexHook)}
        for package, entry in entries("connection-types"):
            hooks[entry["connection-type"]] = HookInfo(entry["hook-class-name"], entry["connection-type"], package)
        return hooks

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        return {
            entry["dialect-type"]: DialectInfo(entry["dialect-type"], entry["dialect-class-name"], package)
            for package, entry in entries("dialects")
        }

    @property
    def filesystem_module_names(self) -> list[str]:
        return listed("filesystems")

    @property
    def asset_factories(self) -> dict[str, Callable[..., Any]]:
        """By the scheme of a URI, as are the converters."""
        from etesian.values.hook_lineage import uri_functions

        return uri_functions("factory")

    @property
    def asset_to_openlineage_converters(self) -> dict[str, Callable[..., Any]]:
        from etesian.values.hook_lineage import uri_functions

        return uri_functions("to_openlineage_converter")

    dataset_factories = asset_factories
    dataset_to_openlineage_converters = asset_to_openlineage_converters

    def initialize_providers_queues(self) -> None:
        """Nothing here needs preparing."""

    @property
    def queue_class_names(self) -> list[str]:
        return listed("queues")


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
