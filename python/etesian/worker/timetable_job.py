"""Puts the engine's questions to a DAG's custom timetable."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.timetable_bases import DataIntervalTimetable
from etesian.authoring.timetables import (
    AssetOrTimeSchedule,
    DagRunInfo,
    DataInterval,
    TimeRestriction,
    Timetable,
    iso,
)
from etesian.client.channel import Message
from etesian.states import DagRunType
from etesian.values.assets import checked_partition_key
from etesian.worker.output import log_failure

if TYPE_CHECKING:
    from etesian.runtime.dag_run import DagRun

_LONGEST_RUN_ID = 250


def runs_for(dag: Any, job: Message) -> Iterator[Message]:
    """The answer to a `timetable` job, one run at a time."""
    if manual := job.get("manual"):
        yield _manual_run(dag, manual)
        return
    timetable = dag.timetable
    limits = job["restriction"]
    restriction = TimeRestriction(_read(limits["earliest"]), _read(limits["latest"]), limits["catchup"])
    last = job["last"] and DataInterval(_read(job["last"]["start"]), _read(job["last"]["end"]))
    until = _read(job["until"])
    if timetable.partitioned:
        yield from itertools.islice(_partition_runs(dag, job, restriction, last), job["count"])
        return
    for _ in range(job["count"]):
        info = timetable.next_dagrun_info_v2(
            last_dagrun_info=last and DagRunInfo.interval(*last), restriction=restriction
        )
        if info is None:
            return
        if not (isinstance(getattr(info, "run_after", None), datetime) and hasattr(info, "data_interval")):
            raise TypeError(f"next_dagrun_info has to return a DagRunInfo or None, not {info!r}")
        interval, run_after = _checked(info.data_interval), timezone.convert_to_utc(info.run_after)
        if last and interval.start <= last.start and interval.end <= last.end:
            raise ValueError(
                f"next_dagrun_info gave the interval from {iso(interval.start)}, which is no later than the last. "
                "It has to return one after last_automated_data_interval, or None"
            )
        run_id = None
        if not job["is_backfill"]:
            run_id = _run_id(dag, DagRunType.SCHEDULED, interval.start, interval.start, interval)
        elif dag.dialect == 2:
            run_id = _run_id(dag, DagRunType.BACKFILL_JOB, interval.start, run_after, interval)
        yield _run_form(interval, run_after, run_id)
        if until and run_after > until:
            return
        last = interval


def _partition_runs(dag: Any, job: Message, limits: TimeRestriction, place: DataInterval | None) -> Iterator[Message]:
    timetable = dag.timetable
    if job["is_backfill"]:
        # A cron timetable reads only the wall clock of these.
        zone = getattr(timetable, "_timezone", timezone.utc)
        earliest, latest = (date.in_timezone(zone) for date in limits[:2])  # type: ignore[union-attr]
        for each in timetable.iter_partition_dagrun_infos(earliest=earliest, latest=latest):
            yield _partition_run(dag, DagRunType.BACKFILL_JOB, each)
        return
    was, until = job.get("last_partition") or {}, _read(job["until"])
    last = place and DagRunInfo(
        place.end, place if was.get("has_interval") else None, _read(was.get("date")), was.get("key")
    )
    while info := timetable.next_dagrun_info_v2(last_dagrun_info=last, restriction=limits):
        run = _partition_run(dag, DagRunType.SCHEDULED, info)
        if last and info.run_after <= last.run_after and info.partition_key == last.partition_key:
            raise ValueError(f"next_dagrun_info_v2 gave the last run again, that of {info.partition_key!r}")
        yield run
        if until and info.run_after > until:
            return
        last = info


def _partition_run(dag: Any, kind: DagRunType, info: DagRunInfo) -> Message:
    key, due = checked_partition_key(info.partition_key), info.run_after
    if not isinstance(due, datetime):
        raise TypeError(f"the run_after of a DagRunInfo has to be a datetime, not {due!r}")
    run_after = timezone.convert_to_utc(due)
    interval = info.data_interval and _checked(info.data_interval)
    run_id = _run_id(dag, kind, run_after, run_after, interval, partition_key=key)
    partition = {"key": key, "date": iso(info.partition_date), "has_interval": bool(interval)}
    return _run_form(interval or DataInterval.exact(run_after), run_after, run_id) | {"partition": partition}


def add_neighbours(job: Message, run: DagRun) -> None:
    """`next_ds` and `prev_ds` in a schedule that the engine cannot walk."""
    if run.external_trigger or not run.data_interval_end:
        return
    timetable = run.dag.timetable
    interval = DataInterval(_read(job["run"]["data_interval_start"]), _read(job["run"]["data_interval_end"]))
    unbounded = TimeRestriction(None, None, True)
    try:
        if following := timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=unbounded):
            job["next_logical_date"] = iso(following.data_interval.start)
        if isinstance(timetable, DataIntervalTimetable):
            job["previous_logical_date"] = iso(timetable._get_prev(interval.start))
    except Exception as error:
        log_failure("The timetable cannot say which runs lie beside this one, so next_ds or prev_ds is None", error)


def _manual_run(dag: Any, question: Message) -> Message:
    date, run_after = _read(question["logical_date"]), _read(question["run_after"])
    if given := question.get("interval"):
        interval = DataInterval(_read(given["start"]), _read(given["end"]))
    else:
        interval = date and _checked(dag.timetable.infer_manual_data_interval(run_after=date))
    run_id = _run_id(dag, DagRunType.MANUAL, date or run_after, run_after, interval) if question["wants_id"] else None
    run = _run_form(interval or DataInterval.exact(run_after), run_after, run_id)
    if (key := question.get("partition_key")) is not None:
        run["partition"] = {"key": key, "date": iso(dag.timetable.resolve_partition_date(checked_partition_key(key)))}
    return run


def _run_id(
    dag: Any, kind: DagRunType, date: datetime, run_after: datetime, interval: DataInterval | None, **extra: str
) -> str | None:
    """None leaves the id to the engine."""
    timetable = dag.timetable
    if type(timetable) is AssetOrTimeSchedule:
        timetable = timetable.timetable
    if type(timetable).generate_run_id is Timetable.generate_run_id:
        return None
    # The two versions of Airflow pass different dates, and the method's signature shows which it was written for.
    dates = {"logical_date": date, "run_after": run_after}
    named = dates.keys() & inspect.signature(timetable.generate_run_id).parameters
    given = {name: dates[name] for name in named or ["logical_date" if dag.dialect == 2 else "run_after"]}
    run_id = timetable.generate_run_id(run_type=kind, data_interval=interval, **given, **extra)
    if not (isinstance(run_id, str) and 0 < len(run_id) <= _LONGEST_RUN_ID and run_id.isprintable()):
        raise ValueError(f"generate_run_id has to return 1 to {_LONGEST_RUN_ID} printable characters, not {run_id!r}")
    return run_id


def _checked(interval: Any) -> DataInterval:
    if not (isinstance(interval, tuple) and [isinstance(end, datetime) for end in interval] == [True, True]):
        raise TypeError(f"a data interval has to be a DataInterval of two datetimes, not {interval!r}")
    return DataInterval(*map(timezone.convert_to_utc, interval))


def _run_form(interval: DataInterval, run_after: datetime, run_id: str | None) -> Message:
    ends = {"start": iso(interval.start), "end": iso(interval.end)}
    return {"interval": ends, "run_after": iso(run_after), "run_id": run_id}


def _read(text: str | None) -> Any:
    return text and timezone.convert_to_utc(timezone.parse(text))
