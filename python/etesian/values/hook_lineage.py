"""What hooks and object storage say that they have read and written, for a plugin such as OpenLineage's."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from etesian.config import plugins, providers
from etesian.config.configuration import conf
from etesian.utils.logging_mixin import LoggingMixin
from etesian.utils.module_loading import import_string
from etesian.values.assets import Asset


@dataclass
class AssetLineageInfo:
    """`context` is the hook or the path, and `count` how often it said this."""

    asset: Asset
    count: int
    context: Any

    @property
    def dataset(self) -> Asset:
        return self.asset


@dataclass
class ExtraLineageInfo:
    """Something other than an asset, such as a statement of SQL."""

    key: str
    value: Any
    count: int
    context: Any


@dataclass
class HookLineage:
    inputs: list[AssetLineageInfo] = field(default_factory=list)
    outputs: list[AssetLineageInfo] = field(default_factory=list)
    extra: list[ExtraLineageInfo] = field(default_factory=list)


def uri_functions(role: str) -> dict[str, Callable[..., Any]]:
    """Providers' `factory` or `to_openlineage_converter` for each scheme. Its module is imported when it is called."""
    entries = (entry for kind in ("dataset-uris", "asset-uris") for _, entry in providers.entries(kind))
    paths = {scheme: entry[role] for entry in entries if entry.get(role) for scheme in entry["schemes"]}
    return {scheme: functools.partial(_call, path) for scheme, path in paths.items()}


def _call(path: str, /, *args: Any, **kwargs: Any) -> Any:
    return import_string(path)(*args, **kwargs)


class HookLineageCollector(LoggingMixin):
    """It has Airflow 3's methods, and Airflow 2's, in which an asset is a dataset."""

    def __init__(self) -> None:
        self._inputs: dict[object, AssetLineageInfo] = {}
        self._outputs: dict[object, AssetLineageInfo] = {}
        # common.compat looks for this name, and would otherwise patch the class.
        self._extra: dict[object, ExtraLineageInfo] = {}

    def create_asset(
        self,
        *,
        scheme: str | None = None,
        uri: str | None = None,
        name: str | None = None,
        group: str | None = None,
        asset_kwargs: dict[str, Any] | None = None,
        asset_extra: dict[str, Any] | None = None,
    ) -> Any:
        """From a URI or a name, or else by the factory of the scheme's provider. None if that cannot be done."""
        if uri or name:
            return Asset(name or None, uri or None, group=group or None, extra=asset_extra)
        if not scheme or not (factory := uri_functions("factory").get(scheme)):
            return None
        try:
            return factory(**(asset_kwargs or {}), extra=asset_extra)
        except Exception as error:
            self.log.debug("No lineage is kept for this %s asset: %s", scheme, error)
            return None

    def add_input_asset(self, context: Any, scheme: str | None = None, uri: str | None = None, **how: Any) -> None:
        self._add_asset(self._inputs, context, scheme=scheme, uri=uri, **how)

    def add_output_asset(self, context: Any, scheme: str | None = None, uri: str | None = None, **how: Any) -> None:
        self._add_asset(self._outputs, context, scheme=scheme, uri=uri, **how)

    def add_extra(self, context: Any, key: str, value: Any) -> None:
        if key and value:
            info = ExtraLineageInfo(key, value, 0, context)
            self._count(self._extra, (key, _text(value)), info, "max_extras_per_collector")

    def create_dataset(self, scheme: str | None = None, uri: str | None = None, *args: Any, **how: Any) -> Any:
        return self.create_asset(scheme=scheme, uri=uri, **_renamed(*args, **how))

    def add_input_dataset(self, context: Any, scheme: Any = None, uri: Any = None, *args: Any, **how: Any) -> None:
        self.add_input_asset(context, scheme, uri, **_renamed(*args, **how))

    def add_output_dataset(self, context: Any, scheme: Any = None, uri: Any = None, *args: Any, **how: Any) -> None:
        self.add_output_asset(context, scheme, uri, **_renamed(*args, **how))

    @property
    def collected_assets(self) -> HookLineage:
        return HookLineage([*self._inputs.values()], [*self._outputs.values()], [*self._extra.values()])

    collected_datasets = collected_assets

    @property
    def has_collected(self) -> bool:
        return bool(self._inputs or self._outputs or self._extra)

    def _add_asset(self, found: dict[object, AssetLineageInfo], context: Any, **how: Any) -> None:
        if asset := self.create_asset(**how):
            info = AssetLineageInfo(asset, 0, context)
            self._count(found, (asset.uri, _text(asset.extra)), info, "max_assets_per_collector")

    def _count(self, found: dict[object, Any], key: object, info: Any, setting: str) -> None:
        limit = conf.getint("lineage", setting)
        if len(found) < limit:
            found.setdefault((key, id(info.context)), info).count += 1
            if len(found) == limit:
                self.log.warning("No more lineage of this kind is kept, since [lineage] %s is %s", setting, limit)


class NoOpCollector(HookLineageCollector):
    """What hooks get while no plugin reads their lineage."""

    def _add_asset(self, found: dict[object, AssetLineageInfo], context: Any, **how: Any) -> None:
        pass

    def add_extra(self, context: Any, key: str, value: Any) -> None:
        pass


class HookLineageReader(LoggingMixin):
    """A plugin lists this class, or a subclass, in its `hook_lineage_readers`."""

    def __init__(self) -> None:
        self.lineage_collector = get_hook_lineage_collector()

    def retrieve_hook_lineage(self) -> HookLineage:
        return self.lineage_collector.collected_assets


_collector, _no_collector = HookLineageCollector(), NoOpCollector()


def get_hook_lineage_collector() -> HookLineageCollector:
    return _collector if plugins.reads_lineage() else _no_collector


def _renamed(dataset_kwargs: Any = None, dataset_extra: Any = None) -> dict[str, Any]:
    return {"asset_kwargs": dataset_kwargs, "asset_extra": dataset_extra}


def _text(value: Any) -> str:
    try:
        return json.dumps(value, sort_keys=True, default=str)
    except (TypeError, ValueError):  # keys of mixed types, say, which must not fail the hook's real work
        return repr(value)
