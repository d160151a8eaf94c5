"""What a DAG can ask the engine about its own runs."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable, iso
from etesian.runtime import engine

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator
    from etesian.runtime.dag_run import DagRun


class RunQueries:
    """A base of DAG. Methods that take Airflow's `session` need none."""

    dag_id: str
    start_date: datetime | None
    end_date: datetime | None
    task_dict: dict[str, BaseOperator]

    @property
    def timetable(self) -> Timetable:
        raise NotImplementedError

    @property
    def catchup(self) -> bool:
        raise NotImplementedError

    def next_dagrun_info(
        self, last_automated_dagrun: DataInterval | None, restricted: bool = True
    ) -> DagRunInfo | None:
        starts = filter(None, [self.start_date, *(task.start_date for task in self.task_dict.values())])
        limits = TimeRestriction(min(starts, default=None), self.end_date, self.catchup)
        return self.timetable.next_dagrun_info(
            last_automated_data_interval=last_automated_dagrun,
            restriction=limits if restricted else TimeRestriction(None, None, True),
        )

    def following_schedule(self, dttm: datetime) -> datetime | None:
        """The logical date that comes after this one."""
        timetable = self.timetable
        if not timetable.periodic:
            return None
        if delta := getattr(timetable, "_delta", None):
            following: datetime = timezone.convert_to_utc(dttm) + delta
            return following
        later = TimeRestriction(dttm + timedelta(microseconds=1), None, catchup=True)
        run = timetable.next_dagrun_info(last_automated_data_interval=None, restriction=later)
        return run.logical_date if run else None

    def get_last_dagrun(self, session: Any = None, include_externally_triggered: bool = False) -> DagRun | None:
        return next((run for run in self._runs() if include_externally_triggered or not run.external_trigger), None)

    def get_dagrun(
        self, execution_date: datetime | None = None, run_id: str | None = None, session: Any = None
    ) -> DagRun | None:
        if not execution_date and not run_id:
            raise TypeError("get_dagrun() needs an execution_date or a run_id")
        dates = [iso(execution_date)] if execution_date else None
        return next(iter(self._runs(logical_dates=dates, run_ids=[run_id] if run_id else None)), None)

    def get_active_runs(self) -> list[datetime | None]:
        return [run.logical_date for run in reversed(self._runs(states=["running"]))]

    def get_is_paused(self, session: Any = None) -> bool | None:
        stored = engine.request("dag.get", dag_id=self.dag_id)
        return bool(stored["is_paused"]) if stored else None

    def _runs(self, **filters: Any) -> list[DagRun]:
        from etesian.runtime.dag_run import find_runs

        runs = find_runs(self.dag_id, **{name: value for name, value in filters.items() if value})
        for run in runs:
            run.dag = self
        return runs
