"""A run of a DAG, as a task may read it."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime import tables
from etesian.runtime.model import Model, finds_in_session, followers
from etesian.runtime.records import filters, read_instant, write_instant
from etesian.runtime.run_details import RunDetails
from etesian.runtime.scratch import scratch
from etesian.states import DagRunState, DagRunType

if TYPE_CHECKING:
    from etesian.runtime.asset_events import AssetEvent
    from etesian.runtime.task_instance import TaskInstance

_ON_DEMAND = (DagRunType.MANUAL, DagRunType.OPERATOR_TRIGGERED, DagRunType.ASSET_MATERIALIZATION)


def find_runs(dag_id: str, **members: Any) -> list[DagRun]:
    """The answer to `run.find`, the latest first."""
    return [DagRun.from_row(row) for row in engine.request("run.find", dag_id=dag_id, **members)]


class DagRun(RunDetails, metaclass=Model):
    """A copy made when it was asked for. Methods that take Airflow's `session` need none."""

    _table = tables.DAG_RUN
    # Versions belong to attempts here, and not to runs.
    dag_hash = version_number = None

    def __init__(
        self,
        dag_id: str = "",
        run_id: str = "",
        *,
        logical_date: datetime | None = None,
        execution_date: datetime | None = None,
        data_interval: tuple[datetime | None, datetime | None] | None = None,
        run_after: datetime | None = None,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        conf: dict[str, Any] | None = None,
        state: str | None = None,
        run_type: str | None = None,
        clear_number: int = 0,
        external_trigger: bool | None = None,
        queued_at: datetime | None = None,
        triggering_user_name: str | None = None,
        partition_key: str | None = None,
        partition_date: datetime | None = None,
    ) -> None:
        self.dag_id = dag_id
        self.run_id = run_id
        self.logical_date = logical_date or execution_date
        self.data_interval_start, self.data_interval_end = data_interval or (None, None)
        self.run_after = run_after
        self.queued_at = queued_at
        self.triggering_user_name = triggering_user_name
        self.partition_key = partition_key
        self.partition_date = partition_date
        self.start_date = start_date
        self.end_date = end_date
        self.conf = conf or {}
        self.state = DagRunState(state or DagRunState.QUEUED)
        self.run_type = DagRunType(run_type or DagRunType.MANUAL)
        self.clear_number = clear_number
        self.external_trigger = self.run_type in _ON_DEMAND if external_trigger is None else external_trigger
        self.dag: Any = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> DagRun:
        run = cls(
            row["dag_id"],
            row["run_id"],
            logical_date=read_instant(row.get("logical_date")),
            data_interval=(read_instant(row.get("data_interval_start")), read_instant(row.get("data_interval_end"))),
            run_after=read_instant(row.get("run_after")),
            start_date=read_instant(row.get("start_date")),
            end_date=read_instant(row.get("end_date")),
            conf=json.loads(row.get("conf") or "{}"),
            state=row["state"],
            run_type=row["run_type"],
            clear_number=row.get("clear_number", 0),
            external_trigger=row.get("external_trigger"),
            queued_at=read_instant(row.get("created_at")),
            triggering_user_name=row.get("triggering_user_name"),
            partition_key=row.get("partition_key"),
            partition_date=read_instant(row.get("partition_date")),
        )
        vars(run)["_state_as_read"] = row["state"]
        return run

    @functools.cached_property
    def id(self) -> Any:
        return self._stored("id")

    @functools.cached_property
    def note(self) -> Any:
        return self._stored("note")

    def _stored(self, column: str) -> Any:
        from etesian.runtime.views import column_of_run

        return column_of_run(self.dag_id, self.run_id, column)

    @property
    def execution_date(self) -> datetime | None:
        return self.logical_date

    @execution_date.setter
    def execution_date(self, value: datetime | None) -> None:
        self.logical_date = value

    @property
    def is_backfill(self) -> bool:
        return self.run_type == DagRunType.BACKFILL_JOB

    @property
    def task_instances(self) -> list[TaskInstance]:
        return self.get_task_instances()

    @functools.cached_property
    def consumed_asset_events(self) -> list[AssetEvent]:
        """The events that this run was made for."""
        from etesian.runtime.asset_events import triggering_events

        return triggering_events(self)

    @property
    def consumed_dataset_events(self) -> list[AssetEvent]:
        return self.consumed_asset_events

    def get_state(self) -> DagRunState:
        return self.state

    def set_state(self, state: str) -> None:
        """No task changes with it. It is stored at once, or by the commit of the session that found this run."""
        from etesian.runtime import changes

        wanted = changes.plain(state)
        change = changes.of_run_state(self.dag_id, self.run_id, wanted)
        if scratch.has(self.dag_id, self.run_id):
            scratch.change("dag_run", {"dag_id": self.dag_id, "run_id": self.run_id}, {"state": wanted})
        elif "_state_as_read" in vars(self) and wanted != self.state:
            effect = ("dag_run", (self.dag_id, self.run_id), {"state": wanted})
            changes.write([change], [effect], followers.get(id(self)))
        self.take_state(state)

    def take_state(self, state: str) -> None:
        """Changes this copy alone."""
        self.state = DagRunState(state)
        if "_state_as_read" in vars(self):
            vars(self)["_state_as_read"] = self.state.value

    @property
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None

    def get_dag(self) -> Any:
        if self.dag is None:
            raise AirflowException(f"run '{self.run_id}' was looked up by id, so it does not hold its DAG")
        return self.dag

    def refresh_from_db(self, session: Any = None) -> None:
        for fresh in find_runs(self.dag_id, run_ids=[self.run_id]):
            vars(self).pop("note", None)
            vars(self).update(vars(fresh), dag=self.dag)

    @classmethod
    @finds_in_session
    def find(
        cls,
        dag_id: str | Iterable[str] | None = None,
        run_id: str | Iterable[str] | None = None,
        logical_date: datetime | Iterable[datetime] | None = None,
        state: str | None = None,
        no_backfills: bool = False,
        run_type: str | None = None,
        session: Any = None,
        logical_start_date: datetime | None = None,
        logical_end_date: datetime | None = None,
        *,
        execution_date: datetime | Iterable[datetime] | None = None,
        execution_start_date: datetime | None = None,
        execution_end_date: datetime | None = None,
        external_trigger: bool | None = None,
    ) -> list[DagRun]:
        """The matching runs, the oldest first."""
        if not dag_id:
            from etesian.runtime import views

            dag_id = {row["dag_id"] for row in views.read("dag")} | scratch.dag_ids()
        if any(isinstance(each, list | tuple | set) and not each for each in (run_id, logical_date, execution_date)):
            return []
        members = filters(run_ids=run_id, logical_dates=logical_date or execution_date, states=state)
        first, last = logical_start_date or execution_start_date, logical_end_date or execution_end_date

        def wanted(run: DagRun) -> bool:
            date = run.logical_date
            return (
                run_type in (None, run.run_type)
                and external_trigger in (None, run.external_trigger)
                and not (no_backfills and run.is_backfill)
                and (first is None or (date is not None and first <= date))
                and (last is None or (date is not None and date <= last))
            )

        dag_ids = [dag_id] if isinstance(dag_id, str) else sorted(dag_id)
        runs: list[Any] = [run for each in dag_ids for run in reversed(find_runs(each, **members)) if wanted(run)]
        return sorted(runs, key=lambda run: run.logical_date or run.run_after)

    @staticmethod
    def generate_run_id(
        run_type: str,
        logical_date: datetime | None = None,
        run_after: datetime | None = None,
        execution_date: datetime | None = None,
    ) -> str:
        """Runs with no logical date may be due at the same moment, so theirs end in random characters."""
        name = DagRunType(run_type).generate_run_id(run_after or logical_date or execution_date)
        return name if logical_date or execution_date else f"{name}_{os.urandom(4).hex()}"

    def get_previous_scheduled_dagrun(self, session: Any = None) -> DagRun | None:
        earlier = find_runs(self.dag_id, before=write_instant(self.logical_date)) if self.logical_date else []
        return next((run for run in earlier if run.run_type != DagRunType.MANUAL), None)

    def get_previous_dagrun(self, *args: Any, state: str | None = None, session: Any = None) -> DagRun | None:
        """The run with the nearest earlier logical date. In Airflow 2.11 it is static, and takes a run first."""
        run, *rest = args if args and isinstance(args[0], DagRun) else (self, *args)
        if run.logical_date is None:
            return None
        which = filters(states=rest[0] if rest else state)
        runs = find_runs(run.dag_id, before=write_instant(run.logical_date), limit=1, **which)
        return runs[0] if runs else None

    @finds_in_session
    def get_task_instances(
        self, state: str | Iterable[str | None] | None = None, session: Any = None
    ) -> list[TaskInstance]:
        states = [state] if isinstance(state, str) else list(state or ())
        return [ti for ti in self._find_instances() if not states or ti.state in states]

    @finds_in_session
    def get_task_instance(self, task_id: str, session: Any = None, *, map_index: int = -1) -> TaskInstance | None:
        return next((ti for ti in self._find_instances(task_ids=[task_id]) if ti.map_index == map_index), None)

    def _find_instances(self, **members: Any) -> list[TaskInstance]:
        from etesian.runtime.task_instance import TaskInstance

        rows = engine.request("task.find", dag_id=self.dag_id, run_ids=[self.run_id], **members)
        return [TaskInstance.from_row(row, self) for row in rows]

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} @ {self.logical_date}: {self.run_id}, state:{self.state.value}>"
