"""Airflow's timetable classes. A built-in one only describes a schedule; the engine works out its runs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo
from typing import Any

from etesian.authoring.errors import Unsupported
from etesian.authoring.timetable_bases import (
    BuiltInTimetable,
    CronMixin,
    DataIntervalTimetable,
    Delta,
    DeltaMixin,
    TriggerTimetable,
    cron_presets,
)
from etesian.authoring.timetable_bases import DagRunInfo as DagRunInfo
from etesian.authoring.timetable_bases import DataInterval as DataInterval
from etesian.authoring.timetable_bases import TimeRestriction as TimeRestriction
from etesian.authoring.timetable_bases import Timetable as Timetable
from etesian.authoring.timetable_bases import iso as iso
from etesian.authoring.timetable_bases import zone_name as zone_name
from etesian.config import settings
from etesian.timezone import convert_to_utc, from_timestamp, utcnow
from etesian.values.assets import Asset, AssetAlias, BaseAsset, as_condition

_CALENDAR_ANCHORS = ("year", "month", "day", "weekday", "hour", "minute", "second", "microsecond")


def _is_delta(value: Any) -> bool:
    return isinstance(value, timedelta) or any(base.__name__ == "relativedelta" for base in type(value).__mro__)


def _delta_form(delta: Delta) -> dict[str, Any]:
    if not _is_delta(delta):
        raise TypeError(f"a timetable needs a timedelta or a relativedelta, not {delta!r}")
    if isinstance(delta, timedelta):
        return {"seconds": delta.total_seconds()}
    if delta.leapdays or any(getattr(delta, name) is not None for name in _CALENDAR_ANCHORS):
        raise Unsupported(
            f"a relativedelta with absolute fields is not supported in a schedule: {delta!r}",
            "use only years, months, weeks, days, hours, minutes and seconds, or a cron expression",
        )
    seconds = delta.hours * 3600 + delta.minutes * 60 + delta.seconds + delta.microseconds / 1e6
    return {"months": delta.years * 12 + delta.months, "days": delta.days, "seconds": seconds, "relative": True}


class NullTimetable(BuiltInTimetable):
    periodic = False
    can_be_scheduled = False
    summary = "None"
    description = "Never by itself"

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "none"}


class OnceTimetable(BuiltInTimetable):
    periodic = False
    summary = "@once"
    description = "Once"

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "once"}


class ContinuousTimetable(BuiltInTimetable):
    periodic = False
    active_runs_limit = 1
    summary = "@continuous"
    description = "Whenever its last run has ended"

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "continuous"}


class CronDataIntervalTimetable(CronMixin, DataIntervalTimetable):
    _arguments: tuple[str, ...] = ("expression", "timezone")

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "cron_interval", "expression": self._expression, "timezone": zone_name(self._zone)}


class MultipleCronTriggerTimetable(BuiltInTimetable):
    """A run starts at each firing of any of the expressions."""

    _arguments: tuple[str, ...] = ("expressions", "timezone", "interval", "run_immediately")

    def __init__(
        self,
        *crons: str,
        timezone: str | tzinfo,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        if not crons:
            raise ValueError(f"{type(self).__name__} needs a cron expression")
        self._expressions = [cron_presets.get(cron, cron) for cron in crons]
        self._zone = timezone
        self._interval = interval
        self._run_immediately = run_immediately

    @property
    def summary(self) -> str:
        return ", ".join(self._expressions)

    def _engine_form(self) -> dict[str, Any]:
        at_once = self._run_immediately
        return {
            "kind": "cron_trigger",
            "expressions": self._expressions,
            "timezone": zone_name(self._zone),
            "interval": _delta_form(self._interval),
            "run_immediately": at_once.total_seconds() if isinstance(at_once, timedelta) else bool(at_once),
        }


class CronTriggerTimetable(CronMixin, TriggerTimetable, MultipleCronTriggerTimetable):
    _arguments: tuple[str, ...] = ("expression", "timezone", "interval", "run_immediately")

    def __init__(
        self,
        cron: str | None = None,
        timezone: str | tzinfo | None = None,
        *,
        expression: str | None = None,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        CronMixin.__init__(self, cron, timezone, expression=expression)
        MultipleCronTriggerTimetable.__init__(
            self, self._expression, timezone=self._zone, interval=interval, run_immediately=run_immediately
        )


class DeltaDataIntervalTimetable(DeltaMixin, DataIntervalTimetable):
    _arguments: tuple[str, ...] = ("delta",)

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "delta_interval", "delta": _delta_form(self._delta)}

    def _skip_to_latest(self, earliest: datetime | None) -> datetime:
        """The engine's rule, for a subclass that has steps of its own."""
        now = convert_to_utc(utcnow())
        if getattr(self._delta, "months", 0) or getattr(self._delta, "years", 0):
            start = earliest or self._get_prev(now)
            while start < (following := self._get_next(start)) and self._get_next(following) <= now:
                start = following
            return start
        length = (now + self._delta).timestamp() - now.timestamp()
        start = self._get_prev(from_timestamp(now.timestamp() // length * length))
        return max(start, earliest or start)


class DeltaTriggerTimetable(DeltaMixin, TriggerTimetable):
    _arguments: tuple[str, ...] = ("delta", "interval")

    def __init__(self, delta: Delta, *, interval: Delta = timedelta()) -> None:
        self._delta = delta
        self._interval = interval

    def _engine_form(self) -> dict[str, Any]:
        return {"kind": "delta_trigger", "delta": _delta_form(self._delta), "interval": _delta_form(self._interval)}


class EventsTimetable(BuiltInTimetable):
    _arguments: tuple[str, ...] = ("event_dates", "restrict_to_events", "description")

    def __init__(
        self,
        event_dates: Iterable[datetime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates = sorted(event_dates)
        self.restrict_to_events = restrict_to_events
        self.description = description or f"{len(self.event_dates)} events"

    @property
    def summary(self) -> str:
        return self.description

    def _engine_form(self) -> dict[str, Any]:
        dates = [iso(date) for date in self.event_dates]
        return {"kind": "events", "dates": dates, "restrict_to_events": bool(self.restrict_to_events)}


class AssetTriggeredTimetable(NullTimetable):
    """Runs start when assets are updated, and never by the clock."""

    summary = "Asset"
    description = "When its assets are updated"

    def __init__(self, assets: BaseAsset | Iterable[BaseAsset]) -> None:
        self.asset_condition = self.dataset_condition = as_condition(assets)

    def serialize(self) -> dict[str, Any]:
        """As Airflow 3 and as Airflow 2 write it, which is how OpenLineage's events show it."""
        return {f"{word}_condition": _described(self.asset_condition, word) for word in ("asset", "dataset")}


def _described(condition: Any, word: str) -> dict[str, Any]:
    if hasattr(condition, "objects"):
        return {"__type": f"{word}_{condition.word}", "objects": [_described(each, word) for each in condition.objects]}
    if isinstance(condition, Asset) and word == "dataset":
        return {"__type": word, "uri": condition.uri, "extra": condition.extra or None}
    if isinstance(condition, Asset):
        return {"__type": word, **condition.form(), "extra": condition.extra}
    if isinstance(condition, AssetAlias):
        return {"__type": f"{word}_alias", "name": condition.name}
    return {"__type": f"{word}_ref", **condition.form()}


class AssetOrTimeSchedule(Timetable):
    """`datasets` is Airflow 2's name for `assets`."""

    def __init__(self, *, timetable: Timetable, assets: Any = None, datasets: Any = None) -> None:
        if not (assets or datasets):
            raise TypeError("AssetOrTimeSchedule needs assets")
        if not isinstance(timetable, Timetable) or timetable.asset_condition:
            raise TypeError(f"AssetOrTimeSchedule needs a time-based timetable, not {timetable!r}")
        self.timetable = timetable
        self.asset_condition = self.dataset_condition = as_condition(assets or datasets)
        self.periodic = timetable.periodic
        self.can_be_scheduled = timetable.can_be_scheduled
        self.active_runs_limit = timetable.active_runs_limit

    @property
    def summary(self) -> str:
        return f"Asset or {self.timetable.summary}"

    def schedule_form(self) -> dict[str, Any]:
        if type(self) is not AssetOrTimeSchedule:
            return super().schedule_form() | {"summary": str(self.timetable.summary)}
        return self.timetable.schedule_form()

    def validate(self) -> None:
        self.timetable.validate()

    def next_dagrun_info(self, **arguments: Any) -> DagRunInfo | None:
        return self.timetable.next_dagrun_info(**arguments)

    def infer_manual_data_interval(self, *, run_after: datetime) -> DataInterval:
        return self.timetable.infer_manual_data_interval(run_after=run_after)


DatasetTriggeredTimetable = AssetTriggeredTimetable
DatasetOrTimeSchedule = AssetOrTimeSchedule


def timetable_for(schedule: Any, zone: tzinfo, dialect_number: int) -> Timetable:
    """What a `schedule=` argument means in a dialect."""
    if schedule is None:
        return NullTimetable()
    if isinstance(schedule, Timetable):
        return schedule
    if hasattr(schedule, "next_dagrun_info"):
        raise Unsupported(
            f"the schedule {schedule!r} is not a Timetable",
            "give an instance of a subclass of airflow.timetables.base.Timetable",
        )
    if schedule == "@once":
        return OnceTimetable()
    if schedule == "@continuous":
        return ContinuousTimetable()
    if isinstance(schedule, str):
        if settings.dialect_flag("crons_have_intervals", dialect_number):
            return CronDataIntervalTimetable(schedule, zone)
        return CronTriggerTimetable(schedule, timezone=zone)
    if _is_delta(schedule):
        if settings.dialect_flag("deltas_have_intervals", dialect_number):
            return DeltaDataIntervalTimetable(schedule)
        return DeltaTriggerTimetable(schedule)
    parts = schedule if isinstance(schedule, Collection) else [schedule]
    if not parts:
        return NullTimetable()
    if any(isinstance(part, BaseAsset) for part in parts):
        return AssetTriggeredTimetable(schedule)
    raise ValueError(f"{schedule!r} is not a valid schedule: give a cron expression, a timedelta, a timetable or None")
