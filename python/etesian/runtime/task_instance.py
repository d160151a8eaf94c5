"""`ti`: one task in one run."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast
from urllib.parse import quote

from etesian import dialect as dialects
from etesian.client import engine
from etesian.config.configuration import conf
from etesian.exceptions import DagRunNotFound
from etesian.runtime import tables, xcom
from etesian.runtime.asset_events import OutletEventAccessors
from etesian.runtime.dag_run import DagRun, find_runs
from etesian.runtime.details import InstanceDetails, derived
from etesian.runtime.model import Model, finds_in_session
from etesian.runtime.records import as_in_context, filters, read_instant, refuse_change, write_instant
from etesian.runtime.scratch import scratch
from etesian.states import DagRunState, TaskInstanceState
from etesian.utils.types import NOTSET

if TYPE_CHECKING:
    from etesian.runtime.context import Context

# Airflow 2 copies these from the operator to the instance.
_TASK_ATTRIBUTES = frozenset({"pool", "pool_slots", "queue", "executor_config"})
_RUNS_AT_ONCE = 50
Instance = TypeVar("Instance", bound="RuntimeTaskInstance")


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1

    @property
    def primary(self) -> tuple[str, str, str, int]:
        return self.dag_id, self.task_id, self.run_id, self.map_index

    @property
    def key(self) -> TaskInstanceKey:
        return self

    def with_try_number(self, try_number: int) -> TaskInstanceKey:
        return self._replace(try_number=try_number)


class RuntimeTaskInstance(InstanceDetails):
    """Methods that take Airflow's `session` need none."""

    def __init__(
        self,
        task: Any = None,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        state: str | None = None,
        map_index: int = -1,
        *,
        dag_run: DagRun | None = None,
        dag_version_id: Any = None,
    ) -> None:
        """Without `dag_run`, the run is looked up by id or date, and the instance gets its stored state."""
        self.task = task
        self.task_id: str = task.task_id if task else ""
        self.map_index = map_index
        self.state = TaskInstanceState(state) if state else None
        self.try_number = 0
        self.max_tries: int = (task.retries or 0) if task else 0
        self.start_date: Any = None
        self.end_date: Any = None
        self.dialect: int = task.dag.dialect if task and task.has_dag() else 3
        # The job of docs/protocol.md, for the task that this process runs.
        self.job: dict[str, Any] = {}
        self.skipped_task_ids: list[str] = []
        self.outlet_events = OutletEventAccessors(task.outlets if task else [])
        self._context: Context | None = None
        stored = None if dag_run else _stored_run(task.dag_id, run_id, execution_date)
        self.dag_run = dag_run or stored or DagRun(task.dag_id, run_id or "", logical_date=execution_date)
        self.dag_id = self.dag_run.dag_id
        self.run_id = self.dag_run.run_id
        if stored and not state:
            self.refresh_from_db()

    @classmethod
    def from_row(cls: type[Instance], row: dict[str, Any], dag_run: DagRun) -> Instance:
        task = dag_run.dag.task_dict.get(row["task_id"]) if dag_run.dag else None
        ti = cls(task, map_index=row.get("map_index", -1), dag_run=dag_run)
        ti.task_id = row["task_id"]
        ti.take_progress(row)
        return ti

    def take_progress(self, row: dict[str, Any]) -> None:
        """`row` is one of `task.find`, or the job that this process runs."""
        self.state = TaskInstanceState(row["state"]) if row.get("state") not in (None, "none") else None
        if "run" in row:
            self.state = as_in_context(self.state, self.dialect)
        self.try_number = row.get("try_number") or 0
        self.max_tries = row.get("max_tries") or 0
        self.start_date = read_instant(row.get("start_date"))
        self.end_date = read_instant(row.get("end_date"))
        self._not_before = read_instant(row.get("not_before")) if self.state == "up_for_retry" else None

    def __getattr__(self, name: str) -> Any:
        if name in _TASK_ATTRIBUTES and self.task:
            return getattr(self.task, name)
        raise AttributeError(f"'TaskInstance' object has no attribute '{name}'")

    def __repr__(self) -> str:
        return f"<TaskInstance: {self.dag_id}.{self.task_id} {self.run_id} [{self.state and self.state.value}]>"

    @property
    def key(self) -> TaskInstanceKey:
        return TaskInstanceKey(self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index)

    @property
    def logical_date(self) -> datetime | None:
        return self.dag_run.logical_date

    execution_date = logical_date

    @derived
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None

    @derived
    def operator(self) -> str | None:
        return self.task.task_type if self.task else None

    @derived
    def priority_weight(self) -> int | None:
        return self.task.priority_weight_total if self.task else None

    @derived
    def hostname(self) -> str:
        chosen = conf.chosen("core", "hostname_callable") and conf.getimport("core", "hostname_callable")
        return str(chosen()) if chosen else os.uname().nodename

    @derived
    def test_mode(self) -> bool:
        return bool(self.job.get("test_mode"))

    @derived
    def log_url(self) -> str:
        base = conf.get("api", "base_url", fallback="http://localhost:8080").rstrip("/")
        mapped = f"/mapped/{self.map_index}" if self.map_index >= 0 else ""
        query = f"?try_number={self.try_number}" if self.try_number else ""
        return f"{base}/dags/{self.dag_id}/runs/{quote(self.run_id)}/tasks/{self.task_id}{mapped}{query}"

    mark_success_url = log_url

    def xcom_push(self, key: str, value: Any, session: Any = None) -> None:
        if not engine.in_job() and self.task:
            self._keep_run_in_scratch()
        xcom.put(value, xcom.place_of(self, key))

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str | None = xcom.XCOM_RETURN_KEY,
        include_prior_dates: bool = False,
        session: Any = None,
        *,
        map_indexes: Any = NOTSET,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        return xcom.pull(
            dialect=self.dialect,
            own_task_id=self.task_id,
            dag_id=dag_id or self.dag_id,
            run_id=run_id or self.run_id,
            task_ids=task_ids,
            key=key,
            map_indexes=map_indexes,
            include_prior_dates=include_prior_dates,
            default=default,
        )

    def skip(self, task_ids: Iterable[str]) -> None:
        """Records tasks to skip. The decision is stored together with this attempt's outcome."""
        self.skipped_task_ids = sorted({*self.skipped_task_ids, *task_ids})

    def get_template_context(self, session: Any = None, ignore_param_exceptions: bool = False) -> Context:
        from etesian.runtime.task_context import build_context

        if self._context is None:
            self._context = build_context(cast("TaskInstance", self), lenient_params=ignore_param_exceptions)
        return self._context

    def render_templates(self, context: Context | None = None, jinja_env: Any = None) -> Any:
        self.task.render_template_fields(context or self.get_template_context(), jinja_env)
        return self.task

    def is_eligible_to_retry(self) -> bool:
        return self.try_number <= self.max_tries

    def get_first_reschedule_date(self, context: Any = None) -> datetime | None:
        first: datetime | None = read_instant(self.job.get("first_reschedule_date"))
        return first or (self.start_date if self.job.get("reschedules") else None)

    @finds_in_session
    def get_dagrun(self, session: Any = None) -> DagRun:
        return self.dag_run

    def get_previous_dagrun(self, state: str | None = None, session: Any = None) -> DagRun | None:
        dag = self.task.get_dag() if self.task else None
        by_schedule = not state and dialects.switch("previous_run_follows_the_schedule", self.dialect)
        if dag and by_schedule and dag.catchup and dag.timetable.can_be_scheduled:
            return self.dag_run.get_previous_scheduled_dagrun()
        return self.dag_run.get_previous_dagrun(state)

    def get_previous_ti(
        self, state: str | None = None, logical_date: datetime | None = None, map_index: int = -1, session: Any = None
    ) -> TaskInstance | None:
        """In Airflow 2, this task in the previous run with that state. In 3, its latest instance with that state."""
        if dialects.switch("previous_run_follows_the_schedule", self.dialect):
            return self._in_previous_run(state)
        date = logical_date or self.logical_date
        runs = find_runs(self.dag_id, **({"before": write_instant(date)} if date else {}))
        for start in range(0, len(runs), _RUNS_AT_ONCE):
            some = runs[start : start + _RUNS_AT_ONCE]
            rows = _task_rows(self.dag_id, map_index, [self.task_id], run_ids=[run.run_id for run in some])
            wanted = {row["run_id"]: row for row in rows if state in (None, row["state"])}
            if run := next((run for run in some if run.run_id in wanted), None):
                return TaskInstance.from_row(wanted[run.run_id], run)
        return None

    def _in_previous_run(self, state: str | None) -> TaskInstance | None:
        run = self.get_previous_dagrun(state)
        return run.get_task_instance(self.task_id) if run else None

    def get_previous_execution_date(self, state: str | None = None, session: Any = None) -> datetime | None:
        ti = self._in_previous_run(state)
        return ti.logical_date if ti else None

    def get_previous_start_date(self, state: str | None = None, session: Any = None) -> datetime | None:
        ti = self._in_previous_run(state)
        return ti.start_date if ti else None

    @property
    def previous_ti(self) -> TaskInstance | None:
        return self._in_previous_run(None)

    @property
    def previous_ti_success(self) -> TaskInstance | None:
        return self._in_previous_run("success")

    def refresh_from_db(self, session: Any = None, lock_for_update: bool = False) -> None:
        for row in _task_rows(self.dag_id, self.map_index, [self.task_id], run_ids=[self.run_id]):
            self.take_progress(row)

    def current_state(self, session: Any = None) -> TaskInstanceState | None:
        stored = self.dag_run.get_task_instance(self.task_id, session, map_index=self.map_index)
        return stored.state if stored else None

    def set_state(self, state: str | None, session: Any = None) -> bool:
        """No other task changes with it, nor the run. It says whether the state was another."""
        from etesian.runtime import changes

        wanted, key = changes.plain(state or None), changes.key_of(cast("TaskInstance", self))
        is_new = self.state != wanted
        if scratch.has(self.dag_id, self.run_id):
            self.take_state(wanted)
            scratch.save(cast("TaskInstance", self))
        elif is_new:
            change = changes.of_instance_state(key, wanted)
            changes.write([change], [("task_instance", key, {"state": wanted})], session)
            self.take_state(wanted)
        return is_new

    def take_state(self, state: str | None) -> None:
        """Changes this copy alone."""
        self.state = TaskInstanceState(state) if state else None

    @derived
    def note(self) -> str | None:
        from etesian.runtime.views import note_on

        return note_on(self.dag_id, self.run_id, self.task_id, self.map_index)

    def run(self, *args: Any, **kwargs: Any) -> None:
        """For tests. See `in_process.run_instance` for the arguments."""
        from etesian.worker.in_process import run_instance

        if engine.in_job():
            refuse_change("TaskInstance.run inside a task", "call the operator's execute(context)")
        run_instance(cast("TaskInstance", self), *args, **kwargs)

    def _keep_run_in_scratch(self) -> None:
        """An instance that a test made with only a date or a run id gets its run now."""
        if not scratch.has(self.dag_id, self.run_id):
            known = self.dag_run
            self.dag_run = self.task.dag.create_dagrun(
                DagRunState.RUNNING, known.logical_date, known.run_id or None, conf=known.conf, run_type=known.run_type
            )
            self.run_id = self.dag_run.run_id

    def dry_run(self) -> None:
        self.task = self.task.prepare_for_execution()
        self.render_templates().dry_run()

    def refresh_from_task(self, task: Any, pool_override: str | None = None) -> None:
        self.task = task

    @derived
    def operator_name(self) -> str | None:
        return self.task.operator_name if self.task else None

    @derived
    def task_display_name(self) -> str:
        return str(self.task.task_display_name) if self.task else self.task_id

    @property
    def next_try_number(self) -> int:
        return self.try_number + 1

    @property
    def prev_attempted_tries(self) -> int:
        return self.try_number

    @property
    def previous_start_date_success(self) -> datetime | None:
        return self.get_previous_start_date("success")

    @staticmethod
    def get_ti_count(
        dag_id: str,
        map_index: int | None = None,
        task_ids: list[str] | None = None,
        task_group_id: str | None = None,
        logical_dates: list[datetime] | None = None,
        run_ids: list[str] | None = None,
        states: list[str] | None = None,
    ) -> int:
        rows = _task_rows(dag_id, map_index, task_ids, task_group_id, logical_dates, run_ids)
        return sum(not states or (row["state"] or "null") in states for row in rows)

    @staticmethod
    def get_task_states(
        dag_id: str,
        map_index: int | None = None,
        task_ids: list[str] | None = None,
        task_group_id: str | None = None,
        logical_dates: list[datetime] | None = None,
        run_ids: list[str] | None = None,
    ) -> dict[str, dict[str, str | None]]:
        """By run id, and then by task id. A mapped task's id ends in `_` and its index."""
        states: dict[str, dict[str, str | None]] = {}
        for row in _task_rows(dag_id, map_index, task_ids, task_group_id, logical_dates, run_ids):
            name = row["task_id"] if row["map_index"] < 0 else f"{row['task_id']}_{row['map_index']}"
            states.setdefault(row["run_id"], {})[name] = row["state"]
        return states

    @staticmethod
    def get_dr_count(
        dag_id: str,
        logical_dates: list[datetime] | None = None,
        run_ids: list[str] | None = None,
        states: list[str] | None = None,
    ) -> int:
        return len(find_runs(dag_id, **filters(logical_dates=logical_dates, run_ids=run_ids, states=states)))

    @staticmethod
    def get_dagrun_state(dag_id: str, run_id: str) -> str:
        if not (runs := find_runs(dag_id, run_ids=[run_id])):
            raise DagRunNotFound(f"DAG '{dag_id}' has no run '{run_id}'")
        return runs[0].state


class TaskInstance(RuntimeTaskInstance, metaclass=Model):
    """Airflow 3 has a class for a stored instance and one for a running one. Nearly all of ours stand for both."""

    _table = tables.TASK_INSTANCE

    def as_running(self) -> RuntimeTaskInstance:
        """The same instance, for a listener that would take a TaskInstance for one that has been marked by hand."""
        running = object.__new__(RuntimeTaskInstance)
        running.__dict__ = self.__dict__
        return running


def _stored_run(dag_id: str, run_id: str | None, logical_date: datetime | None) -> DagRun | None:
    members = filters(run_ids=run_id, logical_dates=logical_date)
    runs = find_runs(dag_id, **members) if members else []
    return runs[0] if runs else None


def _task_rows(
    dag_id: str,
    map_index: int | None,
    task_ids: list[str] | None,
    group_id: str | None = None,
    logical_dates: list[datetime] | None = None,
    run_ids: list[str] | None = None,
) -> list[dict[str, Any]]:
    members = filters(task_ids=task_ids, logical_dates=logical_dates, run_ids=run_ids)
    rows = engine.request("task.find", dag_id=dag_id, **members, **({"group_id": group_id} if group_id else {}))
    return [row for row in rows if map_index in (None, row["map_index"])]
