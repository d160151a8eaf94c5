"""The context's `outlet_events`, `inlet_events` and `triggering_asset_events`."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from etesian.client import engine
from etesian.exceptions import AirflowRuntimeError, ErrorResponse, ErrorType
from etesian.runtime.dag_run import DagRun, find_runs
from etesian.runtime.records import read_instant
from etesian.utils.instants import as_instant
from etesian.values.assets import (
    Asset,
    AssetAlias,
    AssetRef,
    AssetUniqueKey,
    BaseAsset,
    Dataset,
    Metadata,
    checked_partition_key,
    extra_text,
)

if TYPE_CHECKING:
    from etesian.runtime.task_instance import TaskInstance

Value = TypeVar("Value")
Key = Asset | AssetAlias


def resolve(ref: AssetRef) -> Asset:
    if not (row := engine.request("asset.get", **ref.form())):
        message = f"no DAG defines an asset that matches {ref!r}"
        raise AirflowRuntimeError(ErrorResponse(ErrorType.ASSET_NOT_FOUND, {"message": message}))
    return _asset(row, row["extra"])


def _asset(row: dict[str, Any], extra: str | None) -> Asset:
    return Asset(row["name"], row["uri"], group=row.get("group"), extra=json.loads(extra or "{}"))


class AssetEvent:
    """One update of an asset. It has the members of both Airflow 2's and Airflow 3's events."""

    # An event names its asset here, and not by a number.
    asset_id = dataset_id = None

    def __init__(self, row: dict[str, Any]) -> None:
        self.id = row["id"]
        self.asset = self.dataset = _asset(row, row.get("asset_extra"))
        self.uri = self.asset.uri
        self.extra = json.loads(row.get("extra") or "{}")
        self.timestamp = read_instant(row["timestamp"])
        self.source_aliases = [AssetAlias(name) for name in row.get("aliases") or ()]
        self.source_dag_id = row.get("source_dag_id")
        self.source_run_id = row.get("source_run_id")
        self.source_task_id = row.get("source_task_id")
        self.source_map_index = row.get("source_map_index", -1)
        self.partition_key = row.get("partition_key")

    @property
    def source_dag_run(self) -> DagRun | None:
        runs = find_runs(self.source_dag_id, run_ids=[self.source_run_id]) if self.source_dag_id else []
        return runs[0] if runs else None

    @property
    def source_task_instance(self) -> TaskInstance | None:
        run = self.source_dag_run
        if run is None or not self.source_task_id:
            return None
        return run.get_task_instance(self.source_task_id, map_index=self.source_map_index)

    @property
    def created_dagruns(self) -> list[DagRun]:
        """The runs that were made for this event."""
        return [DagRun.from_row(row) for row in engine.request("asset.runs", event_id=self.id)]

    def model_dump(self, *, mode: str = "python") -> dict[str, Any]:
        """What Airflow 3's event gives, which is a pydantic model."""

        def members(owner: Any, names: str) -> dict[str, Any]:
            found = {name: getattr(owner, name, None) for name in names.split()}
            return {name: _as_json(value) if mode == "json" else value for name, value in found.items()}

        of_run = "run_id dag_id logical_date start_date end_date state data_interval_start data_interval_end"
        return {
            **members(self, "id timestamp extra partition_key"),
            **members(self, "source_task_id source_dag_id source_run_id source_map_index"),
            "asset": members(self.asset, "name uri group extra"),
            "created_dagruns": [members(run, f"{of_run} partition_key") for run in self.created_dagruns],
        }

    def __repr__(self) -> str:
        return f"AssetEvent(asset={self.asset.name!r}, extra={self.extra!r}, source_run_id={self.source_run_id!r})"


def _as_json(value: Any) -> Any:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else getattr(value, "value", value)


def triggering_events(run: DagRun) -> list[AssetEvent]:
    if run.run_type not in ("asset_triggered", "dataset_triggered"):
        return []
    return [AssetEvent(row) for row in engine.request("asset.triggering", dag_id=run.dag_id, run_id=run.run_id)]


class _ByAsset(Mapping[Any, Value]):
    """Indexed by an asset, a reference or an alias; or, as in Airflow 2, by a URI or an alias's name."""

    def __init__(self, known: list[Any]) -> None:
        self._known = known

    def _key(self, given: Any) -> Key:
        if isinstance(given, str):
            named = (each for each in self._known if given in (getattr(each, name, None) for name in ("name", "uri")))
            given = next(named, None) or Dataset(given)
        if isinstance(given, AssetRef):
            return resolve(given)
        if not isinstance(given, Asset | AssetAlias):
            raise TypeError(f"asset events are indexed by an asset or an alias, not by {given!r}")
        return given

    def for_asset(self, *, name: str = "", uri: str = "") -> Value:
        return self[Asset(name, uri) if name and uri else Asset.ref(name=name, uri=uri)]

    def for_asset_alias(self, *, name: str) -> Value:
        return self[AssetAlias(name)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


class TriggeringAssetEventsAccessor(_ByAsset[list[AssetEvent]]):
    def __init__(self, events: list[AssetEvent]) -> None:
        self._events: dict[Key, list[AssetEvent]] = {}
        for event in events:
            keys: list[Key] = [event.asset, *event.source_aliases]
            for key in keys:
                self._events.setdefault(key, []).append(event)
        super().__init__(list(self._events))

    def __getitem__(self, key: Any) -> list[AssetEvent]:
        return self._events.get(self._key(key), [])

    def __contains__(self, key: object) -> bool:
        return self._key(key) in self._events

    def by_uri(self) -> dict[str, list[AssetEvent]]:
        """Airflow 2's `triggering_dataset_events`."""
        return defaultdict(list, {key.uri: events for key, events in self._events.items() if isinstance(key, Asset)})

    def __repr__(self) -> str:
        return f"TriggeringAssetEventsAccessor({self._events!r})"


class InletEventsAccessor(Sequence[AssetEvent]):
    """One inlet's events, fetched when they are first read. Its methods narrow them, and can be chained."""

    def __init__(self, **query: Any) -> None:
        self._query = query
        self._fetched: list[AssetEvent] | None = None

    def after(self, after: str | datetime) -> InletEventsAccessor:
        return self._with(after=as_instant(after, "after").isoformat())

    def before(self, before: str | datetime) -> InletEventsAccessor:
        return self._with(before=as_instant(before, "before").isoformat())

    def ascending(self, ascending: bool = True) -> InletEventsAccessor:
        return self._with(ascending=bool(ascending))

    def limit(self, limit: int) -> InletEventsAccessor:
        return self._with(limit=limit)

    def _with(self, **members: Any) -> InletEventsAccessor:
        self._query |= members
        self._fetched = None
        return self

    def _events(self) -> list[AssetEvent]:
        if self._fetched is None:
            self._fetched = [AssetEvent(row) for row in engine.request("asset.events", **self._query)]
        return self._fetched

    def __getitem__(self, index: Any) -> Any:
        return self._events()[index]

    def __len__(self) -> int:
        return len(self._events())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._events() == list(other)

    def __repr__(self) -> str:
        return repr(self._events())


class InletEventsAccessors(_ByAsset[InletEventsAccessor]):
    """Each inlet's events, the oldest first. An inlet's position is an index too."""

    def __getitem__(self, given: Any) -> InletEventsAccessor:
        key = self._key(self._known[given] if isinstance(given, int) else given)
        if not any(isinstance(inlet, BaseAsset) and self._key(inlet) == key for inlet in self._known):
            raise KeyError(f"{key!r} is not among the task's inlets")
        query = {"alias": key.name} if isinstance(key, AssetAlias) else {"name": key.name, "uri": key.uri}
        return InletEventsAccessor(**query)


class AssetAliasEvent(NamedTuple):
    source_alias_name: str
    dest_asset_key: AssetUniqueKey
    dest_asset_extra: dict[str, Any]
    extra: dict[str, Any]


class OutletEventAccessor:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.extra: dict[str, Any] = {}
        self.partition_keys: set[str] = set()
        self.added: list[tuple[Asset, dict[str, Any]]] = []

    def add_partitions(self, keys: str | Iterable[str]) -> None:
        """Each key gets an event of its own, in place of the one with the run's key."""
        if not isinstance(self.key, Asset):
            raise TypeError(f"add_partitions() is not supported on asset alias {self.key!r}")
        self.partition_keys.update([checked_partition_key(key) for key in ([keys] if isinstance(keys, str) else keys)])

    def add(self, asset: Any = None, extra: dict[str, Any] | None = None, *, dataset: Any = None) -> None:
        """Sends an event for `asset` through this alias."""
        if not isinstance(self.key, AssetAlias):
            raise TypeError(f"only an alias can be added to, and {self.key!r} is an asset: set its `extra` instead")
        given = asset or dataset
        found = resolve(given) if isinstance(given, AssetRef) else Dataset(given) if isinstance(given, str) else given
        if not isinstance(found, Asset):
            raise TypeError(f"an alias takes an asset, not {given!r}")
        self.added.append((found, extra or {}))

    @property
    def asset_alias_events(self) -> list[AssetAliasEvent]:
        return [
            AssetAliasEvent(self.key.name, AssetUniqueKey(asset.name, asset.uri), asset.extra, extra)
            for asset, extra in self.added
        ]


class OutletEventAccessors(_ByAsset[OutletEventAccessor]):
    """What the task says about its updates. The engine records it only if the task succeeds."""

    def __init__(self, outlets: list[Any] | None = None) -> None:
        super().__init__(outlets or [])
        self._accessors: dict[Key, OutletEventAccessor] = {}

    def __getitem__(self, given: Any) -> OutletEventAccessor:
        key = self._key(given)
        return self._accessors.setdefault(key, OutletEventAccessor(key))

    def __iter__(self) -> Iterator[Key]:
        return iter(self._accessors)

    def __len__(self) -> int:
        return len(self._accessors)

    def collect(self, generator: Generator[Any, None, Value]) -> Value:
        """Runs a generator to its end, taking the Metadata that it yields, and returns what it returns."""
        while True:
            try:
                yielded = next(generator)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            if not isinstance(yielded, Metadata):
                logging.getLogger(__name__).warning("The task yielded a %s, which is not kept", type(yielded).__name__)
                continue
            self[yielded.asset].extra.update(yielded.extra)
            if yielded.alias:
                self[yielded.alias].add(yielded.asset, yielded.extra)

    def report(self) -> list[dict[str, Any]]:
        """The result's `asset_events`."""
        events = []
        for key, accessor in self._accessors.items():
            if isinstance(key, Asset) and (accessor.extra or accessor.partition_keys):
                keys = sorted(map(checked_partition_key, accessor.partition_keys))
                events.append(_event(key, accessor.extra) | ({"partition_keys": keys} if keys else {}))
            events += [_event(asset, extra) | {"alias": key.name} for asset, extra in accessor.added]
        return events


def _event(asset: Asset, extra: dict[str, Any]) -> dict[str, Any]:
    form = asset.form()
    return {**form, "asset_extra": form["extra"], "extra": extra_text(extra, asset.name)}
