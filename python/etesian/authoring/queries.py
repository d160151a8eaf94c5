"""What a DAG can ask the engine about its own runs."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable, iso
from etesian.client import engine
from etesian.runtime.model import finds_in_session

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance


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
        ends = [task.end_date for task in self.task_dict.values()]
        last = self.end_date or (max(filter(None, ends), default=None) if all(ends) else None)
        limits = TimeRestriction(min(starts, default=None), last, self.catchup)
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

    @finds_in_session
    def get_last_dagrun(self, session: Any = None, include_externally_triggered: bool = False) -> DagRun | None:
        return next((run for run in self._runs() if include_externally_triggered or not run.external_trigger), None)

    @finds_in_session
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

    def get_is_active(self, session: Any = None) -> bool:
        return engine.request("dag.get", dag_id=self.dag_id) is not None

    def has_dag_runs(self, session: Any = None, include_externally_triggered: bool = True) -> bool:
        return self.get_last_dagrun(session, include_externally_triggered) is not None

    def get_num_active_runs(
        self, external_trigger: bool | None = None, only_running: bool = True, session: Any = None
    ) -> int:
        runs = self._runs(states=["running"] if only_running else ["running", "queued"])
        return sum(external_trigger in (None, run.external_trigger) for run in runs)

    def get_latest_execution_date(self, session: Any = None) -> datetime | None:
        return next((run.logical_date for run in self._runs() if run.logical_date), None)

    @property
    def latest_execution_date(self) -> datetime | None:
        return self.get_latest_execution_date()

    @finds_in_session
    def get_dagruns_between(
        self, start_date: datetime | None, end_date: datetime | None, session: Any = None
    ) -> list[DagRun]:
        from etesian.runtime.dag_run import DagRun

        runs = DagRun.find(self.dag_id, logical_start_date=start_date, logical_end_date=end_date)
        for run in runs:
            run.dag = self
        return runs

    @finds_in_session
    def get_task_instances(
        self,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        state: Any = None,
        session: Any = None,
    ) -> list[TaskInstance]:
        """As in Airflow 2, the dates default to the last 30 days."""
        now = timezone.utcnow()
        start_date = start_date or (now - timedelta(days=30)).replace(hour=0, minute=0, second=0, microsecond=0)
        return [
            ti for run in self.get_dagruns_between(start_date, end_date or now) for ti in run.get_task_instances(state)
        ]

    def iter_dagrun_infos_between(
        self, earliest: datetime | None, latest: datetime, *, align: bool = True
    ) -> Iterator[DagRunInfo]:
        """Without `align`, a first run covers the time from `earliest` to the schedule's first date."""
        first, last = timezone.coerce_datetime(earliest or self.start_date), timezone.convert_to_utc(latest)
        if first is None:
            raise ValueError(f"DAG {self.dag_id!r} has no start_date, so give an earliest date")
        timetable, limits = self.timetable, TimeRestriction(first, last, catchup=True)
        run = timetable.next_dagrun_info(last_automated_data_interval=None, restriction=limits)
        if not align and (run is None or run.logical_date != first):
            yield DagRunInfo.interval(first, run.data_interval.start if run else last)
        while run:
            yield run
            run = timetable.next_dagrun_info(last_automated_data_interval=run.data_interval, restriction=limits)

    def get_run_dates(self, start_date: datetime | None, end_date: datetime | None = None) -> list[datetime]:
        return [run.logical_date for run in self.iter_dagrun_infos_between(start_date, end_date or timezone.utcnow())]

    def previous_schedule(self, dttm: datetime) -> datetime | None:
        """The logical date that comes before this one."""
        if not self.timetable.periodic:
            return None
        at = timezone.convert_to_utc(dttm)
        if delta := getattr(self.timetable, "_delta", None):
            previous: datetime = at - delta
            return previous
        # The engine looks only forwards, so the window grows until it holds a date.
        for doublings in range(24):
            if dates := self.get_run_dates(at - timedelta(minutes=2**doublings), at - timedelta(microseconds=1)):
                return dates[-1]
        return None

    def get_run_data_interval(self, run: DagRun) -> DataInterval | None:
        start, end = run.data_interval_start, run.data_interval_end
        return DataInterval(start, end) if start and end else None

    def _runs(self, **filters: Any) -> list[DagRun]:
        from etesian.runtime.dag_run import find_runs

        runs = find_runs(self.dag_id, **{name: value for name, value in filters.items() if value})
        for run in runs:
            run.dag = self
        return runs
