"""The context's `task_state_store` and `asset_state_store`: JSON values that outlast a try, or a run."""

from __future__ import annotations

import functools
import json
import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from etesian import timezone
from etesian.client import engine
from etesian.config.configuration import conf
from etesian.exceptions import AirflowRuntimeError, ErrorResponse, ErrorType
from etesian.runtime.records import write_instant
from etesian.utils.module_loading import import_string
from etesian.values.assets import Asset, AssetAlias, AssetRef

NEVER_EXPIRE = timedelta.max

_DATABASE_BACKEND = "airflow.state.metastore.MetastoreBackend"
# The one member of what is stored for a value that the workers' backend keeps.
_REFERENCE = "__airflow_state_ref__"
_LONGEST_KEY = 512

_log = logging.getLogger("airflow.task")


@functools.cache
def _backend_named(path: str) -> Any:
    return import_string(path)() if path and path != _DATABASE_BACKEND else None


def _own_backend() -> Any:
    """What keeps all the state in the database's place, if anything does."""
    return _backend_named(conf.get("state_store", "backend", fallback=""))


def _workers_backend() -> Any:
    """What keeps the values, and leaves the store only references to them."""
    return _backend_named(conf.get("workers", "state_store_backend", fallback=""))


class _Store:
    """The keys of one task instance or asset. `kind` is in the names of its requests and of backends' methods."""

    _kind: str

    def _ask(self, verb: str, **members: Any) -> Any:
        return engine.request(f"{self._kind}_state.{verb}", **members)

    def _scope(self) -> Any:
        raise NotImplementedError

    def _workers_scope(self) -> Any:
        return self._scope()

    def get(self, key: str, default: Any = None) -> Any:
        own = _own_backend()
        text = own.get(self._scope(), _checked(key)) if own else self._ask("get", key=_checked(key))
        if text is None:
            return default
        value = json.loads(text)
        if workers := _workers_backend():
            if isinstance(value, dict) and value.get(_REFERENCE):
                return getattr(workers, f"deserialize_{self._kind}_state_store_from_ref")(value[_REFERENCE])
            _log.warning("The state %r was not set through [workers] state_store_backend, and is read as it is", key)
        return value

    def _put(self, key: str, value: Any, **expiry: Any) -> None:
        if value is None:
            raise ValueError(f"Cannot set value as None: use delete({key!r})")
        _checked(key)
        if workers := _workers_backend():
            hand_over = getattr(workers, f"serialize_{self._kind}_state_store_to_ref")
            value = {_REFERENCE: hand_over(value=value, key=key, scope=self._workers_scope())}
        text = _json_text(key, value)
        if 0 < conf.getint("state_store", "max_value_storage_bytes") < len(text):
            _log.warning("The state %r has %d bytes, more than [state_store] max_value_storage_bytes", key, len(text))
        if own := _own_backend():
            own.set(self._scope(), key, text, **expiry)
        else:
            self._ask("set", key=key, text=text, **{name: at and write_instant(at) for name, at in expiry.items()})

    def delete(self, key: str) -> None:
        own = _own_backend()
        own.delete(self._scope(), _checked(key)) if own else self._ask("delete", key=_checked(key))
        # Second, so that a failure between the two leaves no reference to nothing.
        if workers := _workers_backend():
            workers.delete(self._workers_scope(), key)

    def clear(self) -> None:
        own = _own_backend()
        own.clear(self._scope()) if own else self._ask("delete")
        if workers := _workers_backend():
            workers.clear(self._workers_scope())


def _checked(key: object) -> str:
    if not isinstance(key, str) or not 0 < len(key) <= _LONGEST_KEY:
        raise ValueError(f"a state's key has to be a string of 1 to {_LONGEST_KEY} characters, not {key!r}")
    return key


def _json_text(key: str, value: Any) -> str:
    """As in Airflow, what would come back changed is refused, such as a tuple or a dict with numbers for keys."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the state {key!r} has to be JSON data: {error}") from None
    if json.loads(text) != value:
        raise ValueError(f"the state {key!r} has to be JSON data, with lists for tuples and strings for keys")
    return text


class TaskStateStoreAccessor(_Store):
    """The state of the task instance that is running. Its retries and clears leave it as it is."""

    _kind = "task"

    def __init__(self, place: tuple[str, str, str, int]) -> None:
        self._place = place

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaskStateStoreAccessor) and self._place == other._place

    def __hash__(self) -> int:
        return hash(self._place)

    def __repr__(self) -> str:
        return f"<TaskStateStoreAccessor {self._place}>"

    def _scope(self) -> Any:
        from etesian.values.state_backend import TaskScope

        return TaskScope(*self._place)

    def set(self, key: str, value: Any, *, retention: timedelta | None = None) -> None:
        """`retention` is how long `state-store clean` leaves it; by default, `[state_store] default_retention_days`."""
        if retention is None:
            retention = timedelta(days=conf.getint("state_store", "default_retention_days")) or NEVER_EXPIRE
        self._put(key, value, expires_at=None if retention == NEVER_EXPIRE else timezone.utcnow() + retention)


def _in_thread(method: str) -> Callable[..., Any]:
    """A method's `async` form, which lets the loop go on while the engine or a backend answers."""

    async def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        import asyncio

        return await asyncio.to_thread(getattr(self, method), *args, **kwargs)

    return call


class AssetStateStoreAccessor(_Store):
    """One asset's state, which all runs and watchers share. `writer` is the task instance, if one is running."""

    _kind = "asset"

    def __init__(self, *, name: str | None = None, uri: str | None = None, writer: Any = None) -> None:
        if not name and not uri:
            raise ValueError("an asset's state store needs its name or its uri")
        self._name, self._uri, self._writer = name, uri, writer

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AssetStateStoreAccessor) and (self._name, self._uri) == (other._name, other._uri)

    def __hash__(self) -> int:
        return hash((self._name, self._uri))

    def __repr__(self) -> str:
        return f"<AssetStateStoreAccessor {'name' if self._name else 'uri'}={self._name or self._uri!r}>"

    @functools.cached_property
    def _stored(self) -> dict[str, Any] | None:
        """The asset's id, name and uri, if a DAG that the service has loaded defines it."""
        return next(iter(engine.request("asset.find", name=self._name, uri=self._uri)), None)

    @property
    def _is_known(self) -> bool:
        return bool((self._name and self._uri) or self._stored)

    def _identity(self) -> dict[str, Any]:
        if self._name and self._uri:
            return {"name": self._name, "uri": self._uri}
        if not self._stored:
            message = f"no DAG defines the asset {self._name or self._uri!r}"
            raise AirflowRuntimeError(ErrorResponse(ErrorType.ASSET_NOT_FOUND, {"message": message}))
        return {"name": self._stored["name"], "uri": self._stored["uri"]}

    def _ask(self, verb: str, **members: Any) -> Any:
        return super()._ask(verb, **self._identity(), **members, **({"writer": self._writer} if verb == "set" else {}))

    def _scope(self) -> Any:
        from etesian.values.state_backend import AssetScope

        return AssetScope(self._stored["id"] if self._stored else None, **self._identity())

    def _workers_scope(self) -> Any:
        from etesian.values.state_backend import AssetScope

        return AssetScope(name=self._name) if self._name else AssetScope(uri=self._uri)

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, default) if self._is_known else default

    def set(self, key: str, value: Any) -> None:
        self._put(key, value)

    aget, aset, adelete, aclear = map(_in_thread, ("get", "set", "delete", "clear"))


class AssetStateStoreAccessors:
    """Indexed by an inlet or an outlet. If there is only one, it has that one's methods too."""

    def __init__(self, inlets: Iterable[Any], outlets: Iterable[Any] | None = None, writer: Any = None) -> None:
        self._inlets, self._outlets, self._writer = list(inlets), list(outlets or ()), writer

    @functools.cached_property
    def _stores(self) -> dict[str, AssetStateStoreAccessor]:
        """An alias stands for its assets if it is an inlet, and for none if it is an outlet."""
        aliases = [each.name for each in self._inlets if isinstance(each, AssetAlias)]
        forms = [row for alias in aliases for row in engine.request("asset.find", alias=alias)]
        forms += [vars(each) for each in (*self._inlets, *self._outlets) if isinstance(each, Asset | AssetRef)]
        # The fullest form of each comes last, and so is kept.
        return {
            _label(form): AssetStateStoreAccessor(name=form.get("name"), uri=form.get("uri"), writer=self._writer)
            for form in sorted(forms, key=lambda form: bool(form.get("uri")))
        }

    def __getitem__(self, key: Asset | AssetRef) -> AssetStateStoreAccessor:
        if not isinstance(key, Asset | AssetRef):
            raise TypeError(f"Expected Asset, AssetNameRef, or AssetUriRef, not a {type(key).__name__}")
        if (label := _label(vars(key))) not in self._stores:
            raise KeyError(f"{key!r} is not in this task's inlets or outlets")
        return self._stores[label]

    def __repr__(self) -> str:
        return f"<AssetStateStoreAccessors [{', '.join(self._stores)}]>"

    def _only(self) -> AssetStateStoreAccessor:
        if len(self._stores) != 1:
            count = len(self._stores)
            raise ValueError(f"the task has {count} concrete inlets and outlets: use asset_state_store[ASSET]")
        return next(iter(self._stores.values()))

    def get(self, key: str, default: Any = None) -> Any:
        return self._only().get(key, default)

    def set(self, key: str, value: Any) -> None:
        self._only().set(key, value)

    def delete(self, key: str) -> None:
        self._only().delete(key)

    def clear(self) -> None:
        self._only().clear()

    aget, aset, adelete, aclear = map(_in_thread, ("get", "set", "delete", "clear"))


def _label(form: dict[str, Any]) -> str:
    return f"name={form['name']!r}" if form.get("name") else f"uri={form['uri']!r}"


def clear_backends_after_success(ti: Any) -> None:
    """The engine does the same for what the database holds, in the commit that stores the success."""
    if not conf.getboolean("state_store", "clear_on_success", fallback=False):
        return
    scope = TaskStateStoreAccessor((ti.dag_id, ti.run_id, ti.task_id, ti.map_index))._scope()
    try:
        for backend in filter(None, (_workers_backend(), _own_backend())):
            backend.clear(scope)
    except Exception:
        _log.exception("The task's state could not be cleared. The task has succeeded all the same")


def context_members(ti: Any) -> dict[str, Any]:
    """As in Airflow, only a task that names an asset or an alias has `asset_state_store`."""
    task, place = ti.task, (ti.dag_id, ti.run_id, ti.task_id, ti.map_index)
    members: dict[str, Any] = {"task_state_store": TaskStateStoreAccessor(place)}
    if any(isinstance(each, Asset | AssetRef | AssetAlias) for each in (*task.inlets, *task.outlets)):
        writer = dict(zip(("dag_id", "run_id", "task_id", "map_index"), place, strict=True))
        members["asset_state_store"] = AssetStateStoreAccessors(task.inlets, task.outlets, writer)
    return members
