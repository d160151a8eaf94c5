"""Airflow's timetable classes. Each only describes a schedule; the engine works out its runs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from etesian import dialect, timezone
from etesian.authoring import settings
from etesian.authoring.assets import BaseAsset, as_condition
from etesian.authoring.errors import Unsupported
from etesian.runtime import engine
from etesian.utils.dates import cron_presets

# A timedelta, or dateutil's relativedelta.
Delta = Any

_CALENDAR_ANCHORS = ("year", "month", "day", "weekday", "hour", "minute", "second", "microsecond")


class DataInterval(NamedTuple):
    start: datetime
    end: datetime

    @classmethod
    def exact(cls, at: datetime) -> DataInterval:
        return cls(at, at)


class TimeRestriction(NamedTuple):
    earliest: datetime | None
    latest: datetime | None
    catchup: bool


class DagRunInfo(NamedTuple):
    run_after: datetime
    data_interval: DataInterval

    @classmethod
    def exact(cls, at: datetime) -> DagRunInfo:
        return cls(at, DataInterval.exact(at))

    @classmethod
    def interval(cls, start: datetime, end: datetime) -> DagRunInfo:
        return cls(end, DataInterval(start, end))

    @property
    def logical_date(self) -> datetime:
        return self.data_interval.start


def zone_name(zone: str | tzinfo) -> str:
    """A tz database name, or a fixed offset such as +09:00."""
    if isinstance(zone, str):
        return "UTC" if zone.lower() == "utc" else zone
    # zoneinfo and pendulum say `key`, pytz says `zone`, and dateutil keeps the path of the zone's file.
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or getattr(zone, "_filename", None)
    if name and not (key := str(name).rpartition("zoneinfo/")[2]).startswith("/"):
        return key
    offset = zone.utcoffset(None)
    if offset is None:
        raise Unsupported(f"the time zone {zone!r} has no name", 'name it, as in pendulum.timezone("Asia/Tokyo")')
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def iso(instant: datetime | None) -> str | None:
    return None if instant is None else timezone.convert_to_utc(instant).isoformat()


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


class Timetable:
    """A DAG whose timetable is a user's subclass is refused, unless that only fills in a built-in one's arguments."""

    description = ""
    periodic = True
    can_be_scheduled = True
    active_runs_limit: int | None = None
    asset_condition: BaseAsset | None = None

    @property
    def summary(self) -> str:
        return type(self).__name__

    def schedule_form(self) -> dict[str, Any]:
        """The document's `schedule` member."""
        raise _custom(self)

    def validate(self) -> None:
        """Raises if the engine would not accept this schedule."""
        self.next_dagrun_info(last_automated_data_interval=None, restriction=TimeRestriction(None, None, True))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        form = self.schedule_form()
        run = engine.request(
            "schedule.next",
            schedule=form,
            timezone=form.get("timezone", "UTC"),
            last=[iso(last.start), iso(last.end)] if last else None,
            earliest=iso(restriction.earliest),
            latest=iso(restriction.latest),
            catchup=restriction.catchup,
        )
        if run is None:
            return None
        after, start, end = (
            timezone.parse(run[key]) for key in ("run_after", "data_interval_start", "data_interval_end")
        )
        return DagRunInfo(after, DataInterval(start, end))

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))


class NullTimetable(Timetable):
    periodic = False
    can_be_scheduled = False
    summary = "None"

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "none"}


class OnceTimetable(Timetable):
    periodic = False
    summary = "@once"

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "once"}


class ContinuousTimetable(Timetable):
    periodic = False
    active_runs_limit = 1
    summary = "@continuous"

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "continuous"}


class CronDataIntervalTimetable(Timetable):
    """A run covers the time between two firings, and starts at the second."""

    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        self._expression = cron_presets.get(cron, cron)
        self._timezone = timezone

    @property
    def summary(self) -> str:
        return self._expression

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "cron_interval", "expression": self._expression, "timezone": zone_name(self._timezone)}


class MultipleCronTriggerTimetable(Timetable):
    """A run starts at each firing of any of the expressions."""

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
        self._timezone = timezone
        self._interval = interval
        self._run_immediately = run_immediately

    @property
    def summary(self) -> str:
        return ", ".join(self._expressions)

    def schedule_form(self) -> dict[str, Any]:
        at_once = self._run_immediately
        return {
            "kind": "cron_trigger",
            "expressions": self._expressions,
            "timezone": zone_name(self._timezone),
            "interval": _delta_form(self._interval),
            "run_immediately": at_once.total_seconds() if isinstance(at_once, timedelta) else bool(at_once),
        }


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        super().__init__(cron, timezone=timezone, interval=interval, run_immediately=run_immediately)
        self._expression = self._expressions[0]


class DeltaDataIntervalTimetable(Timetable):
    def __init__(self, delta: Delta) -> None:
        self._delta = delta

    @property
    def summary(self) -> str:
        return str(self._delta)

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "delta_interval", "delta": _delta_form(self._delta)}


class DeltaTriggerTimetable(Timetable):
    def __init__(self, delta: Delta, *, interval: Delta = timedelta()) -> None:
        self._delta = delta
        self._interval = interval

    @property
    def summary(self) -> str:
        return str(self._delta)

    def schedule_form(self) -> dict[str, Any]:
        return {"kind": "delta_trigger", "delta": _delta_form(self._delta), "interval": _delta_form(self._interval)}


class EventsTimetable(Timetable):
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

    def schedule_form(self) -> dict[str, Any]:
        dates = [iso(date) for date in self.event_dates]
        return {"kind": "events", "dates": dates, "restrict_to_events": bool(self.restrict_to_events)}


class AssetTriggeredTimetable(NullTimetable):
    """Runs start when assets are updated, and never by the clock."""

    summary = "Asset"

    def __init__(self, assets: BaseAsset | Iterable[BaseAsset]) -> None:
        self.asset_condition = self.dataset_condition = as_condition(assets)


class AssetOrTimeSchedule(Timetable):
    """`datasets` is Airflow 2's name for `assets`."""

    def __init__(self, *, timetable: Timetable, assets: Any = None, datasets: Any = None) -> None:
        if not (assets or datasets):
            raise TypeError("AssetOrTimeSchedule needs assets")
        if not hasattr(timetable, "next_dagrun_info") or getattr(timetable, "asset_condition", None):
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
        return timetable_for(self.timetable, timezone.utc, 3).schedule_form()


DatasetTriggeredTimetable = AssetTriggeredTimetable
DatasetOrTimeSchedule = AssetOrTimeSchedule


def _custom(timetable: object) -> Unsupported:
    return Unsupported(
        f"custom timetables are not supported: {type(timetable).__name__}",
        "use a cron expression, MultipleCronTriggerTimetable or EventsTimetable, and skip_if for days to leave out",
    )


def _changes_the_rules(timetable: Timetable) -> bool:
    harmless = ("summary", "description", "serialize", "deserialize", "validate")
    own = (vars(base) for base in type(timetable).__mro__ if base.__module__ not in (__name__, "builtins"))
    return any(not name.startswith(("__", "_abc")) and name not in harmless for members in own for name in members)


def timetable_for(schedule: Any, zone: tzinfo, dialect_number: int) -> Timetable:
    """What a `schedule=` argument means in a dialect."""
    if schedule is None:
        return NullTimetable()
    if isinstance(schedule, Timetable) or hasattr(schedule, "next_dagrun_info"):
        if not isinstance(schedule, Timetable) or _changes_the_rules(schedule):
            raise _custom(schedule)
        return schedule
    if schedule == "@once":
        return OnceTimetable()
    if schedule == "@continuous":
        return ContinuousTimetable()
    intervals = dialect.switch("schedules_have_intervals", dialect_number)
    if isinstance(schedule, str):
        if settings.flag("scheduler", "create_cron_data_intervals", intervals):
            return CronDataIntervalTimetable(schedule, zone)
        return CronTriggerTimetable(schedule, timezone=zone)
    if _is_delta(schedule):
        # Airflow 2 has no setting for this, and Airflow 3.1 reads the one named for cron.
        keys = ("create_cron_data_intervals", "create_delta_data_intervals")
        if intervals or any(settings.flag("scheduler", key, False) for key in keys):
            return DeltaDataIntervalTimetable(schedule)
        return DeltaTriggerTimetable(schedule)
    parts = schedule if isinstance(schedule, Collection) else [schedule]
    if not parts:
        return NullTimetable()
    if any(isinstance(part, BaseAsset) for part in parts):
        return AssetTriggeredTimetable(schedule)
    raise ValueError(f"{schedule!r} is not a valid schedule: give a cron expression, a timedelta, a timetable or None")
