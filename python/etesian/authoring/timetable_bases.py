"""What every timetable is made of, a user's own too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple, TypedDict, cast

from etesian import timezone
from etesian.authoring.errors import Unsupported
from etesian.client import engine
from etesian.exceptions import AirflowTimetableInvalid
from etesian.values.assets import BaseAsset

cron_presets = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}

_ANY_MOMENT = "2000-01-01T00:00:00+00:00"

# A timedelta, or dateutil's relativedelta.
Delta = Any
# A timetable is given pendulum's DateTime, and may give back any datetime.
Moment = Any


class DataInterval(NamedTuple):
    start: Moment
    end: Moment

    @classmethod
    def exact(cls, at: Moment) -> DataInterval:
        return cls(at, at)


class TimeRestriction(NamedTuple):
    earliest: Moment | None
    latest: Moment | None
    catchup: bool


class DagRunInfo(NamedTuple):
    run_after: Moment
    # None for a partition's run.
    data_interval: Any
    partition_date: Moment | None = None
    partition_key: str | None = None

    @classmethod
    def exact(cls, at: Moment) -> DagRunInfo:
        return cls(at, DataInterval.exact(at))

    @classmethod
    def interval(cls, start: Moment, end: Moment) -> DagRunInfo:
        return cls(end, DataInterval(start, end))

    @property
    def logical_date(self) -> Moment:
        return self.data_interval.start if self.data_interval else None


class PartitionMapperInfo(TypedDict, total=False):
    is_rollup: bool
    name: str
    uri: str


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


def _interval_of(record: Any, name: str) -> DataInterval | None:
    start, end = (timezone.convert_to_utc(getattr(record, f"{name}_{side}")) for side in ("start", "end"))
    return DataInterval(start, end) if start and end else None


class _ShowsArguments:
    def __getattr__(self, name: str) -> Any:
        """The Task SDK's classes show their arguments under these names. A subclass may assign its own."""
        if name in ("expression", "timezone", "interval", "delta", "run_immediately"):
            return getattr(self, "_zone" if name == "timezone" else f"_{name}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class Timetable:
    """Subclass it for a schedule of your own. Its methods are called in a process that imports the DAG's file."""

    description = ""
    periodic = True
    can_be_scheduled = True
    run_ordering: Sequence[str] = ("data_interval_end", "logical_date")
    active_runs_limit: int | None = None
    asset_condition: BaseAsset | None = None
    # Its runs have partition keys. Or: they may be given one, and their tasks name the partitions that they update.
    partitioned = False
    partitioned_at_runtime = False

    @property
    def summary(self) -> str:
        return type(self).__name__

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        raise NotImplementedError(f"{type(self).__name__} has no next_dagrun_info")

    def infer_manual_data_interval(self, *, run_after: Moment) -> DataInterval:
        raise NotImplementedError(f"{type(self).__name__} has no infer_manual_data_interval, which a manual run needs")

    def generate_run_id(self, *, run_type: Any, data_interval: DataInterval | None = None, **dates: Any) -> str:
        """Airflow 2 passes `logical_date`, and Airflow 3 `run_after`."""
        return str(run_type.generate_run_id(dates.get("run_after") or dates["logical_date"]))

    @property
    def type_name(self) -> str:
        kind = type(self)
        return kind.__name__ if kind.__module__.startswith("etesian.") else f"{kind.__module__}.{kind.__qualname__}"

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        """What the engine calls. A partitioned timetable overrides it, since its runs have no interval."""
        last = last_dagrun_info.data_interval if last_dagrun_info else None
        return self.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)

    def run_info_from_dag_run(self, *, dag_run: Any) -> DagRunInfo:
        run_after, interval = timezone.convert_to_utc(dag_run.run_after), None
        if dag_run.partition_key is None:
            interval = _interval_of(dag_run, "data_interval") or self.infer_manual_data_interval(run_after=run_after)
        return DagRunInfo(run_after, interval, timezone.convert_to_utc(dag_run.partition_date), dag_run.partition_key)

    def next_run_info_from_dag_model(self, *, dag_model: Any) -> DagRunInfo | None:
        if dag_model.next_dagrun_create_after is None:
            return None
        return DagRunInfo(
            timezone.convert_to_utc(dag_model.next_dagrun_create_after),
            _interval_of(dag_model, "next_dagrun_data_interval"),
            timezone.convert_to_utc(dag_model.next_dagrun_partition_date),
            dag_model.next_dagrun_partition_key,
        )

    def get_partition_mapper(self, *, name: str = "", uri: str = "") -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no partition mapper for the asset {name or uri!r}")

    @property
    def partition_mapper_info(self) -> list[PartitionMapperInfo]:
        return []

    def iter_partition_dagrun_infos(self, *, earliest: datetime, latest: datetime) -> Iterable[DagRunInfo]:
        """The runs of a backfill, for a partitioned timetable."""
        lack = "needs iter_partition_dagrun_infos for a backfill" if self.partitioned else "is not partitioned"
        raise NotImplementedError(f"{type(self).__name__} {lack}")

    def localize_partition_datetime(self, dt: datetime) -> Moment:
        return timezone.convert_to_utc(dt)

    def resolve_partition_date(self, partition_key: str | None) -> datetime | None:
        """The date of a run that is triggered with that key."""
        if partition_key is None or self.partitioned_at_runtime or not self.partitioned:
            return None
        return self._decode_partition_date(partition_key)

    def _decode_partition_date(self, partition_key: str) -> datetime | None:
        return None

    def partition_form(self) -> dict[str, Any]:
        """The document's `partitioning` member, for a timetable that has anything to do with partitions."""
        form: dict[str, Any] = {"is_partitioned": bool(self.partitioned)}
        if isinstance(self, CronMixin):
            form["timezone"] = zone_name(self._zone)
        if self.partitioned and self.asset_condition:
            raise Unsupported(
                f"{type(self).__name__} is partitioned and has assets, but is no PartitionedAssetTimetable",
                "make it a subclass of that",
            )
        return form

    def validate(self) -> None:
        """Raise here to keep the DAG from loading."""

    def serialize(self) -> dict[str, Any]:
        """Never needed, since the object that is asked is the one that the DAG's file made."""
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Timetable:
        return cls()

    def schedule_form(self) -> dict[str, Any]:
        """The document's `schedule` member."""
        self.validate()
        return {"kind": "custom", "summary": str(self.summary), "periodic": bool(self.periodic)}

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))


class BuiltInTimetable(Timetable, _ShowsArguments):
    """One whose rules are the engine's. A subclass that only fills in its arguments is scheduled with no Python."""

    # The constructor's arguments, in order.
    _arguments: tuple[str, ...] = ()

    def serialize(self) -> dict[str, Any]:
        from etesian.authoring.timetable_data import encoded

        given = vars(self)
        values = {name: given.get(f"_{name}", given.get(name)) for name in self._arguments}
        if "timezone" in values:
            values["timezone"] = zone_name(given["_zone"])
        return {name: encoded(name, value) for name, value in values.items()}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Timetable:
        from etesian.authoring.timetable_data import decoded

        values = {name: decoded(name, data[name]) for name in cls._arguments if name in data}
        first = [values.pop(name) for name in cls._arguments[:1]]
        return cls(*(first[0] if "expressions" in cls._arguments else first), **values)

    def _engine_form(self) -> dict[str, Any]:
        raise NotImplementedError

    def _added_members(self) -> set[str]:
        own = (base for base in type(self).__mro__ if not base.__module__.startswith(("etesian.", "builtins")))
        return {name for base in own for name in vars(base) if not name.startswith(("__", "_abc"))}

    def schedule_form(self) -> dict[str, Any]:
        harmless = {"summary", "description", "serialize", "deserialize", "validate", "partitioned_at_runtime"}
        if self._added_members() - harmless:
            return super().schedule_form()
        return self._engine_form()

    def _ask(self, method: str, **members: Any) -> Any:
        form = self._engine_form()
        return engine.request(method, schedule=form, timezone=form.get("timezone", "UTC"), **members)

    def validate(self) -> None:
        """Raises if the engine would not accept this schedule."""
        try:
            self._ask("schedule.manual", at=_ANY_MOMENT)
        except engine.EngineError as error:
            raise AirflowTimetableInvalid(str(error)) from None

    def infer_manual_data_interval(self, run_after: Moment) -> DataInterval:
        interval = self._ask("schedule.manual", at=iso(run_after))
        return DataInterval(timezone.parse(interval["start"]), timezone.parse(interval["end"]))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        run = self._ask(
            "schedule.next",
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


class _SteppedTimetable(BuiltInTimetable):
    """Airflow builds its timetables on these private steps, and users' subclasses replace them to move the ticks."""

    _get_next: Callable[[datetime], datetime]
    _get_prev: Callable[[datetime], datetime]
    _align_to_next: Callable[[datetime], datetime]
    _align_to_prev: Callable[[datetime], datetime]

    def _has_own_steps(self) -> bool:
        steps = {"_get_next", "_get_prev", "_align_to_next", "_align_to_prev", "_skip_to_latest"}
        return bool(steps & self._added_members()) or type(self)._engine_form is BuiltInTimetable._engine_form

    def validate(self) -> None:
        if not self._has_own_steps():
            super().validate()

    def schedule_form(self) -> dict[str, Any]:
        return Timetable.schedule_form(self) if self._has_own_steps() else super().schedule_form()

    def _run_by_steps(self, last: DataInterval | None, limits: TimeRestriction) -> DagRunInfo | None:
        raise NotImplementedError

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        if self._has_own_steps():
            return self._run_by_steps(last_automated_data_interval, restriction)
        return super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval, restriction=restriction
        )


class DataIntervalTimetable(_SteppedTimetable):
    """A run covers the time between two ticks, and starts at the second."""

    def _skip_to_latest(self, earliest: datetime | None) -> datetime:
        latest_over = self._get_prev(self._align_to_prev(_now()))
        return max(latest_over, self._align_to_next(earliest)) if earliest else latest_over

    def _run_by_steps(self, last: DataInterval | None, limits: TimeRestriction) -> DagRunInfo | None:
        bounds = [self._align_to_prev(last.end)] if last else []
        if not limits.catchup:
            bounds.append(self._skip_to_latest(limits.earliest))
        elif limits.earliest:
            bounds.append(self._align_to_next(limits.earliest))
        if not bounds:
            return None
        start = max(bounds)
        # After an edit of the schedule, that can be the logical date of the last run.
        if last and start <= last.start:
            start = self._get_next(start)
        return None if limits.latest and start > limits.latest else DagRunInfo.interval(start, self._get_next(start))

    def infer_manual_data_interval(self, run_after: Moment) -> DataInterval:
        if not self._has_own_steps():
            return super().infer_manual_data_interval(run_after)
        end = self._align_to_prev(run_after)
        return DataInterval(self._get_prev(end), end)


class TriggerTimetable(_SteppedTimetable):
    """A run starts at each tick, and covers the `_interval` before it."""

    _interval: Delta

    def _run_by_steps(self, last: DataInterval | None, limits: TimeRestriction) -> DagRunInfo | None:
        bounds = [self._get_next(last.end)] if last else []
        if limits.earliest:
            bounds.append(self._align_to_next(limits.earliest))
        if not limits.catchup or not bounds:
            bounds.append(self._align_to_prev(_now()) if bounds else self._align_to_next(_now()))
        tick = max(bounds)
        return None if limits.latest and tick > limits.latest else DagRunInfo.interval(tick - self._interval, tick)


def _now() -> datetime:
    return timezone.convert_to_utc(timezone.utcnow())


class CronMixin(_ShowsArguments):
    def __init__(
        self, cron: str | None = None, timezone: str | tzinfo | None = None, *, expression: str | None = None
    ) -> None:
        """`expression` is the Task SDK's name for `cron`."""
        cron = expression if cron is None else cron
        if cron is None or timezone is None:
            raise TypeError(f"{type(self).__name__} needs a cron expression and a timezone")
        self._expression = cron_presets.get(cron, cron)
        self._zone = timezone

    @property
    def summary(self) -> str:
        return self._expression

    @property
    def _timezone(self) -> tzinfo:
        return timezone.parse_timezone(self._zone) if isinstance(self._zone, str) else self._zone

    @_timezone.setter
    def _timezone(self, zone: str | tzinfo) -> None:
        self._zone = zone

    def localize_partition_datetime(self, dt: datetime) -> Moment:
        """The same wall-clock time in the timetable's zone, whatever zone `dt` has."""
        return timezone.convert_to_utc(timezone.make_aware(dt.replace(tzinfo=None), self._timezone))

    def validate(self) -> None:
        if isinstance(self, BuiltInTimetable):
            super().validate()  # type: ignore[misc]
            return
        try:
            self._tick("after", timezone.parse(_ANY_MOMENT))
        except engine.EngineError as error:
            raise AirflowTimetableInvalid(str(error)) from None

    def _tick(self, side: str, current: datetime) -> datetime:
        zone = zone_name(self._zone)
        tick = engine.request("schedule.ticks", expression=self._expression, timezone=zone, at=iso(current))[side]
        if tick is None:
            raise ValueError(f"{self._expression!r} never fires {side} {current}")
        return timezone.parse(tick)

    def _get_next(self, current: datetime) -> datetime:
        return self._tick("after", current)

    def _get_prev(self, current: datetime) -> datetime:
        return self._tick("before", current)

    def _align_to_next(self, current: datetime) -> datetime:
        return current if self._get_prev(following := self._get_next(current)) == current else following

    def _align_to_prev(self, current: datetime) -> datetime:
        return current if self._get_next(previous := self._get_prev(current)) == current else previous


class DeltaMixin:
    def __init__(self, delta: Delta) -> None:
        self._delta = delta

    @property
    def summary(self) -> str:
        return str(self._delta)

    def _get_next(self, current: datetime) -> datetime:
        return timezone.convert_to_utc(cast(datetime, current + self._delta))

    def _get_prev(self, current: datetime) -> datetime:
        return timezone.convert_to_utc(cast(datetime, current - self._delta))

    def _align_to_next(self, current: datetime) -> datetime:
        return current

    _align_to_prev = _align_to_next
