"""Whether Airflow 2 and 3 would make different runs of a DAG. src/yaml/native.cpp asks the same of YAML DAGs."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from etesian import dialect
from etesian.authoring.timetables import ContinuousTimetable, OnceTimetable, Timetable, zone_name

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG


class _Scheduling(NamedTuple):
    timetable: Timetable
    catchup: bool
    start_date: datetime | None
    zone: str


def start_date_of(dag: DAG) -> datetime | None:
    if (
        dag.inherits_start_date
        and dag.start_date
        and not dialect.switch("default_start_date_bounds_tasks", dag.dialect)
    ):
        return min((task.start_date or dag.start_date for task in dag.tasks), default=dag.start_date)
    return dag.start_date


def dialect_difference(dag: DAG) -> str | None:
    """The document's member of that name. Airflow's own settings can make the two agree."""
    old, new = _scheduling_in(2, dag), _scheduling_in(3, dag)
    if not dag.has_schedule_argument:
        # Catchup needs a date to start from.
        would_run = old.start_date or any(task.start_date for task in dag.tasks) or not old.catchup
        return "schedule" if would_run else None
    if old.timetable.asset_condition or type(old.timetable) is not type(new.timetable):
        return "dates"
    if not old.timetable.can_be_scheduled:
        return None
    if old.catchup != new.catchup and type(old.timetable) not in (OnceTimetable, ContinuousTimetable):
        return "catchup"
    return "start" if (old.start_date, old.zone) != (new.start_date, new.zone) else None


def _scheduling_in(number: int, dag: DAG) -> _Scheduling:
    own, dag.dialect = dag.dialect, number
    try:
        return _Scheduling(dag.timetable, dag.catchup, start_date_of(dag), zone_name(dag.timezone))
    finally:
        dag.dialect = own
