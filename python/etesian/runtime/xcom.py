"""XComs: the values that tasks leave for each other."""

from __future__ import annotations

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from etesian import dialect as dialects
from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime import serialization
from etesian.utils.helpers import as_tuple
from etesian.utils.types import NOTSET

XCOM_RETURN_KEY = "return_value"
MAX_XCOM_SIZE = 64 * 1024 * 1024

Row = dict[str, Any]


def to_text(key: str, value: Any) -> str:
    if not isinstance(key, str) or not key:
        raise TypeError(f"an XCom's key must be a string that is not empty, not {key!r}")
    # Saves making two more copies of a string that is bound to be refused.
    text = value if isinstance(value, str) and len(value) > MAX_XCOM_SIZE else serialization.dumps(value)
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
    return rows


def _values(rows: list[Row]) -> list[Any]:
    """By map index, and the oldest first."""
    oldest_first = rows[::-1]
    return [serialization.loads(row["text"]) for row in sorted(oldest_first, key=lambda row: row["map_index"])]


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


class XCom:
    """Reads any task's XComs. A task writes its own with `ti.xcom_push`."""

    XCOM_RETURN_KEY = XCOM_RETURN_KEY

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
            return found and found.value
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
            SimpleNamespace(**{"dag_id": run.dag_id, "key": key, **row}, value=serialization.loads(row["text"]))
            for run in DagRun.find(dag_ids, run_id, execution_date)
            for task_id in as_tuple(task_ids)
            for index in as_tuple(map_indexes)
            for row in _rows(run.dag_id, run.run_id, task_id, key, index, include_prior_dates)
        ).limit(limit)

    @staticmethod
    def serialize_value(value: Any, **_: object) -> Any:
        return serialization.serialize(value)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        return result.value

    @classmethod
    def get_value(cls, *, ti_key: Any, key: str | None = None) -> Any:
        return cls.get_one(
            key=key, dag_id=ti_key.dag_id, task_id=ti_key.task_id, run_id=ti_key.run_id, map_index=ti_key.map_index
        )

    @classmethod
    def set(cls, key: str, value: Any, *, dag_id: str, task_id: str, run_id: str, map_index: int = -1) -> None:
        _require_own(dag_id, task_id, run_id, map_index)
        engine.request("xcom.set", key=key, text=to_text(key, value))

    @classmethod
    def delete(cls, key: str, task_id: str, dag_id: str, run_id: str, map_index: int | None = None) -> None:
        _require_own(dag_id, task_id, run_id, -1 if map_index is None else map_index)
        engine.request("xcom.delete", key=key)


BaseXCom = XCom


def _require_own(dag_id: str, task_id: str, run_id: str, map_index: int) -> None:
    from etesian.runtime.context import get_current_context

    ti = get_current_context()["ti"]
    if (ti.dag_id, ti.task_id, ti.run_id, ti.map_index) != (dag_id, task_id, run_id, map_index):
        raise AirflowException(f"a task can change only its own XComs, not those of '{task_id}' in run '{run_id}'")
