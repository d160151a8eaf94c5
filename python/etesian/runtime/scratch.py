"""Runs that a test makes by hand. They live in its own process, and the database never sees them."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.runtime.records import write_instant
from etesian.states import DagRunState

if TYPE_CHECKING:
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance

Row = dict[str, Any]

_DATES = ("logical_date", "data_interval_start", "data_interval_end", "run_after", "start_date", "end_date")


def _dates(owner: Any, names: tuple[str, ...]) -> Row:
    return {name: (value := getattr(owner, name)) and write_instant(value) for name in names}


def _place(ti: TaskInstance) -> Row:
    return {"dag_id": ti.dag_id, "run_id": ti.run_id, "task_id": ti.task_id, "map_index": ti.map_index}


def _has(row: Row, **wanted: Any) -> bool:
    """None matches anything, and a list any of its items."""
    return all(
        value is None or (row[name] in value if isinstance(value, list) else row[name] == value)
        for name, value in wanted.items()
    )


class Scratch:
    """Answers the protocol's queries for the DAGs that have a run here."""

    def __init__(self) -> None:
        self._runs: list[DagRun] = []
        self._tasks: list[Row] = []
        self._xcoms: list[Row] = []
        self._state: list[Row] = []
        self.running: TaskInstance | None = None

    def has(self, dag_id: str, run_id: str | None = None) -> bool:
        return any(run.dag_id == dag_id and run_id in (None, run.run_id) for run in self._runs)

    def add_run(self, run: DagRun) -> None:
        """It replaces one of the same id, which an earlier test may have left."""
        self.forget(run.dag_id, run.run_id)
        self._runs.append(run)
        for task in run.dag.tasks if run.dag else ():
            place = {"dag_id": run.dag_id, "run_id": run.run_id, "task_id": task.task_id, "map_index": -1}
            self._tasks.append({**place, "state": None, "try_number": 0, "max_tries": task.retries})
        engine.stand_in = self.answer

    def forget(self, dag_id: str | None = None, run_id: str | None = None) -> None:
        self._runs = [run for run in self._runs if not _has(vars(run), dag_id=dag_id, run_id=run_id)]
        self._tasks = [row for row in self._tasks if not _has(row, dag_id=dag_id, run_id=run_id)]
        self._xcoms = [row for row in self._xcoms if not _has(row, dag_id=dag_id, run_id=run_id)]
        self._state = [row for row in self._state if not _has(row, dag_id=dag_id, run_id=run_id)]

    def save(self, ti: TaskInstance) -> None:
        progress = {
            "state": getattr(ti.state, "value", ti.state),
            "try_number": ti.try_number,
            "max_tries": ti.max_tries,
        }
        others = [row for row in self._tasks if not _has(row, **_place(ti))]
        self._tasks = [*others, {**_place(ti), **progress, **_dates(ti, ("start_date", "end_date"))}]

    def set_xcom(self, ti: TaskInstance, key: str | None, text: str | None) -> None:
        """No text deletes the XCom, and no key all of the instance's."""
        self._set_xcom(_place(ti), key, text)

    def _set_xcom(self, of: Row, key: str | None, text: str | None = None) -> None:
        self._xcoms = [row for row in self._xcoms if not _has(row, **of, key=key)]
        if text is not None:
            self._xcoms.insert(0, {**of, "key": key, "text": text})

    def dag_ids(self) -> set[str]:
        return {run.dag_id for run in self._runs}

    def view(self, table: str) -> list[Row]:
        """The rows that `view.read` would give."""
        runs = {
            (run.dag_id, run.run_id): {**vars(run), **_dates(run, _DATES), "conf": json.dumps(run.conf)}
            for run in self._runs
        }
        if table == "dag_run":
            return list(runs.values())
        rows = self._tasks if table == "task_instance" else [{**row, "value": row["text"]} for row in self._xcoms]
        return [{**row, "logical_date": runs[row["dag_id"], row["run_id"]]["logical_date"]} for row in rows]

    def change(self, table: str, key: Row, columns: Row | None) -> None:
        """A session's write. No columns deletes the row."""
        if table != "dag_run":
            rows = self._tasks if table == "task_instance" else self._xcoms
            rows[:] = [
                row | (columns or {}) if _has(row, **key) else row for row in rows if columns or not _has(row, **key)
            ]
        elif columns is None:
            self.forget(**key)
        else:
            for run in (run for run in self._runs if _has(vars(run), **key)):
                vars(run).update(columns, state=DagRunState(columns.get("state", run.state)))

    def answer(self, method: str, members: Row, ask_engine: Callable[[], Any]) -> Any:
        if method in ("xcom.set", "xcom.delete") and self.has(members["of"]["dag_id"]):
            return self._set_xcom(**members)
        if self.running and method.startswith("task_state."):
            return self._task_state(method, {**_place(self.running), "key": members.get("key")}, members.get("text"))
        if self.running and method == "approval.ask":
            return None  # nobody can answer it, so the task just ends as deferred
        queries: dict[str, Callable[..., list[Row]]] = {
            "run.find": self._find_runs,
            "task.find": self._find_tasks,
            "xcom.get": self._find_xcoms,
            "asset.triggering": lambda **_: [],
        }
        return queries[method](**members) if method in queries and self.has(members["dag_id"]) else ask_engine()

    def _task_state(self, method: str, place: Row, text: str | None) -> str | None:
        if method == "task_state.get":
            return next((row["text"] for row in self._state if _has(row, **place)), None)
        self._state = [row for row in self._state if not _has(row, **place)]
        self._state += [] if text is None else [{**place, "text": text}]
        return None

    def _find_runs(self, dag_id: str, before: str | None = None, limit: int | None = None, **wanted: Any) -> list[Row]:
        columns = {"run_id": wanted.get("run_ids"), "logical_date": wanted.get("logical_dates")}
        rows = [
            {**vars(run), **_dates(run, _DATES), "conf": json.dumps(run.conf)}
            for run in self._runs
            if run.dag_id == dag_id
        ]
        rows = [row for row in rows if _has(row, **columns, state=wanted.get("states"))]
        earlier = [row for row in rows if before is None or (row["logical_date"] or before) < before]
        return sorted(earlier, key=lambda row: row["logical_date"] or row["run_after"], reverse=True)[:limit]

    def _find_tasks(self, dag_id: str, task_ids: list[str] | None = None, group_id: str = "", **runs: Any) -> list[Row]:
        run_ids = [row["run_id"] for row in self._find_runs(dag_id, **runs)]
        if group_id:
            dag = next(run.dag for run in self._runs if run.dag_id == dag_id)
            task_ids = [task.task_id for task in dag.task_group_dict.get(group_id, ())]
        rows = [row for row in self._tasks if _has(row, dag_id=dag_id, run_id=run_ids, task_id=task_ids)]
        return sorted(rows, key=lambda row: row["task_id"])

    def _find_xcoms(self, run_id: str, include_prior_dates: bool, limit: int | None, **wanted: Any) -> list[Row]:
        run_ids = [row["run_id"] for row in self._find_runs(wanted["dag_id"])]
        run_ids = run_ids[run_ids.index(run_id) :] if include_prior_dates and run_id in run_ids else [run_id]
        return [row for each in run_ids for row in self._xcoms if _has(row, run_id=each, **wanted)][:limit]


scratch = Scratch()
