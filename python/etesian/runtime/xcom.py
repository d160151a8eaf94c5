"""XComs: the values that tasks leave for each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from etesian import dialect as dialects
from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime import tables, xcom_backends
from etesian.runtime.model import Model
from etesian.runtime.xcom_backends import Place, XComSerializer
from etesian.utils.helpers import as_tuple
from etesian.utils.types import NOTSET

XCOM_RETURN_KEY = "return_value"
MAX_XCOM_SIZE = 64 * 1024 * 1024

Row = dict[str, Any]


def place_of(ti: Any, key: str | None) -> Place:
    return {"key": key, "dag_id": ti.dag_id, "run_id": ti.run_id, "task_id": ti.task_id, "map_index": ti.map_index}


def to_text(value: Any, place: Place) -> str:
    key = place["key"]
    if not isinstance(key, str) or not key:
        raise TypeError(f"an XCom's key must be a string that is not empty, not {key!r}")
    # Saves making two more copies of a string that is bound to be refused.
    is_too_long = isinstance(value, str) and len(value) > MAX_XCOM_SIZE and not xcom_backends.backend()
    text = value if is_too_long else xcom_backends.to_text(value, place)
    if (size := size_in_message(text)) > MAX_XCOM_SIZE:
        raise AirflowException(
            f"the XCom '{key}' takes {size / 2**20:.1f} MiB, and the size limit is {MAX_XCOM_SIZE >> 20} MiB. "
            "Write the data to a file or an object store, and pass its name"
        )
    return text


def size_in_message(text: str) -> int:
    """The text travels inside a JSON string, where its quotes and backslashes are escaped."""
    return len(text) + text.count('"') + text.count("\\")


def _rows(
    dag_id: str,
    run_id: str,
    task_id: str | None,
    key: str | None,
    map_index: int | None,
    include_prior_dates: bool,
    limit: int | None = None,
) -> list[Row]:
    rows: list[Row] = engine.request(
        "xcom.get",
        dag_id=dag_id,
        run_id=run_id,
        task_id=task_id,
        map_index=map_index,
        key=key,
        include_prior_dates=include_prior_dates,
        limit=limit,
    )
    return [{"dag_id": dag_id, **row} for row in rows]


def _place_in(row: Row) -> Place:
    return {name: row[name] for name in ("key", "dag_id", "run_id", "task_id", "map_index")}


def value_of(row: Row) -> Any:
    return xcom_backends.from_text(row["text"], _place_in(row))


def purge(rows: Iterable[Row]) -> None:
    """Has the backend delete what it stored for these XComs."""
    for row in rows:
        xcom_backends.purge(row["text"], _place_in(row))


def _values(rows: list[Row]) -> list[Any]:
    """By map index, and the oldest first."""
    oldest_first = rows[::-1]
    return [value_of(row) for row in sorted(oldest_first, key=lambda row: row["map_index"])]


def pull(
    *,
    dialect: int,
    own_task_id: str,
    dag_id: str,
    run_id: str,
    task_ids: str | Iterable[str] | None,
    key: str | None,
    map_indexes: Any,
    include_prior_dates: bool,
    default: Any,
) -> Any:
    """What `ti.xcom_pull` returns. docs/running-tasks.md has the table of how the dialects differ."""
    like_airflow_2 = dialects.switch("xcom_pull_searches_all_tasks", dialect)
    one_task = task_ids is None or isinstance(task_ids, str)
    one_index = not isinstance(map_indexes, Iterable)
    tasks: list[Any] = [task_ids] if one_task else list(task_ids or ())
    indexes = [None if map_indexes is NOTSET else map_indexes] if one_index else list(map_indexes)

    def find(task_id: str | None, map_index: int | None, limit: int | None = None) -> list[Row]:
        return _rows(dag_id, run_id, task_id, key, map_index, include_prior_dates, limit)

    if like_airflow_2:
        if one_task and one_index:
            latest = find(tasks[0], indexes[0], limit=1)
            if not latest:
                return default
            if indexes[0] is not None or latest[0]["map_index"] < 0:
                return _values(latest)[0]
        return [value for task in dict.fromkeys(tasks) for index in indexes for value in _values(find(task, index))]

    values = []
    for task in [own_task_id] if task_ids is None else tasks:
        if map_indexes is NOTSET:
            values += _values(find(task, None)) or [default]
            continue
        for index in indexes:
            found = _values(find(task, -1 if index is None else index, limit=1))
            values.append(found[0] if found and found[0] is not None else default)
    return values[0] if one_task and one_index and len(values) == 1 else values


class _Found(list[Any]):
    """Airflow gives a query."""

    def all(self) -> list[Any]:
        return list(self)

    def first(self) -> Any:
        return next(iter(self), None)

    def limit(self, count: int | None) -> _Found:
        return _Found(self[:count])


class BaseXCom(XComSerializer, metaclass=Model):
    """Reads and writes any task's XComs. Methods that take Airflow's `session` need none."""

    _table = tables.XCOM
    XCOM_RETURN_KEY = XCOM_RETURN_KEY

    def __init__(self, **columns: Any) -> None:
        vars(self).update(columns)

    @classmethod
    def get_one(
        cls,
        *,
        dag_id: str,
        task_id: str | None = None,
        run_id: str | None = None,
        key: str | None = None,
        map_index: int | None = None,
        include_prior_dates: bool = False,
        execution_date: Any = None,
        session: Any = None,
    ) -> Any:
        if run_id is None:
            found = cls.get_many(execution_date, key, task_id, dag_id, map_index, include_prior_dates).first()
            return found and value_of(vars(found))
        rows = _rows(dag_id, run_id, task_id, key, map_index, include_prior_dates, limit=1)
        return _values(rows)[0] if rows else None

    @classmethod
    def get_all(
        cls, *, key: str, dag_id: str, task_id: str, run_id: str, include_prior_dates: bool = False
    ) -> list[Any] | None:
        return _values(_rows(dag_id, run_id, task_id, key, None, include_prior_dates)) or None

    @classmethod
    def get_many(
        cls,
        execution_date: Any = None,
        key: str | None = None,
        task_ids: str | Iterable[str] | None = None,
        dag_ids: str | Iterable[str] | None = None,
        map_indexes: int | Iterable[int] | None = None,
        include_prior_dates: bool = False,
        limit: int | None = None,
        session: Any = None,
        *,
        run_id: str | None = None,
    ) -> _Found:
        from etesian.runtime.dag_run import DagRun

        if not dag_ids or not (run_id or execution_date):
            raise AirflowException("XCom.get_many needs dag_ids, and a run_id or an execution_date")
        return _Found(
            SimpleNamespace(**row, value=xcom_backends.without_backend(row["text"]))
            for run in DagRun.find(dag_ids, run_id, execution_date)
            for task_id in as_tuple(task_ids)
            for index in as_tuple(map_indexes)
            for row in _rows(run.dag_id, run.run_id, task_id, key, index, include_prior_dates)
        ).limit(limit)

    @classmethod
    def get_value(cls, *, ti_key: Any, key: str | None = None) -> Any:
        return cls.get_one(
            key=key, dag_id=ti_key.dag_id, task_id=ti_key.task_id, run_id=ti_key.run_id, map_index=ti_key.map_index
        )

    @classmethod
    def set(
        cls,
        key: str,
        value: Any,
        task_id: str,
        dag_id: str,
        execution_date: Any = None,
        session: Any = None,
        *,
        run_id: str | None = None,
        map_index: int = -1,
    ) -> None:
        run_id = _run_id(dag_id, run_id, execution_date)
        put(value, {"key": key, "dag_id": dag_id, "run_id": run_id, "task_id": task_id, "map_index": map_index})

    @classmethod
    def delete(
        cls,
        key: Any,
        task_id: Any = None,
        dag_id: str = "",
        run_id: str = "",
        map_index: int | None = None,
        session: Any = None,
    ) -> None:
        """Airflow 2's takes what `get_many` gave, and a session."""
        if isinstance(key, str):
            _delete(_rows(dag_id, run_id, task_id, key, -1 if map_index is None else map_index, False))
        else:
            for each in key if isinstance(key, Iterable) else [key]:
                cls.delete(each.key, each.task_id, each.dag_id, each.run_id, each.map_index)

    @classmethod
    def clear(
        cls,
        execution_date: Any = None,
        dag_id: str | None = None,
        task_id: str | None = None,
        session: Any = None,
        *,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> None:
        if not dag_id or not task_id:
            raise TypeError("XCom.clear needs a dag_id and a task_id")
        _delete(_rows(dag_id, _run_id(dag_id, run_id, execution_date), task_id, None, map_index, False))

    @classmethod
    async def aset(cls, key: str, value: Any, **place: Any) -> None:
        await _in_thread(cls.set, key, value, **place)

    @classmethod
    async def aget_one(cls, **wanted: Any) -> Any:
        return await _in_thread(cls.get_one, **wanted)

    @classmethod
    async def aget_all(cls, **wanted: Any) -> Any:
        return await _in_thread(cls.get_all, **wanted)

    @classmethod
    async def aget_value(cls, **wanted: Any) -> Any:
        return await _in_thread(cls.get_value, **wanted)


class XCom(BaseXCom):
    """In Airflow this name is the backend's class."""

    @staticmethod
    def serialize_value(value: Any, **place: object) -> Any:
        return xcom_backends.serialize_with(xcom_backends.backend() or BaseXCom, value, place)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        return (xcom_backends.backend() or BaseXCom).deserialize_value(result)


def put(value: Any, place: Place) -> None:
    put_text(to_text(value, place), place)


def put_text(text: str, place: Place) -> None:
    engine.request("xcom.set", key=place["key"], text=text, of=_owner(place))


def _delete(rows: list[Row]) -> None:
    purge(rows)
    for row in rows:
        engine.request("xcom.delete", key=row["key"], of=_owner(row))


def _owner(place: Place) -> Row:
    return {name: place[name] for name in ("dag_id", "run_id", "task_id", "map_index")}


def _run_id(dag_id: str, run_id: str | None, execution_date: Any) -> str:
    from etesian.runtime.dag_run import DagRun

    if (run_id is None) == (execution_date is None):
        raise ValueError("give either a run_id or an execution_date")
    if run_id is not None:
        return run_id
    if not (runs := DagRun.find(dag_id, execution_date=execution_date)):
        raise ValueError(f"DAG '{dag_id}' has no run at {execution_date}")
    return runs[0].run_id


async def _in_thread(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    import asyncio

    return await asyncio.to_thread(function, *args, **kwargs)
