"""Sensors that wait for a moment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta
from functools import cached_property
from time import sleep
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.client import engine
from etesian.operators.calendar import run_moment, with_old_spelling
from etesian.operators.editions import warn_as_provider
from etesian.operators.native import known_to_engine
from etesian.sensors.base import BaseSensorOperator
from etesian.sensors.engine_sensor import EngineSensor, StartsFrom
from etesian.utils.instants import as_instant, instant_template
from etesian.utils.weekday import WeekDay

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class _MomentSensor(EngineSensor):
    _times_out_when_deferred = False

    # Airflow takes trigger_kwargs and never reads it.
    def __init__(
        self,
        *,
        start_from_trigger: bool = False,
        end_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.start_from_trigger = start_from_trigger
        self.end_from_trigger = end_from_trigger

    def _awaited(self, context: Context) -> datetime:
        raise NotImplementedError

    def poke(self, context: Context) -> bool:
        moment = self._awaited(context)
        self.log.info("Checking whether %s has come", moment)
        return timezone.utcnow() > moment

    def _condition(self, context: Context) -> dict[str, Any]:
        return {"kind": "time", "at": timezone.convert_to_utc(self._awaited(context)).isoformat()}

    def _defer(self, context: Context) -> Any:
        from etesian.sensors.triggers import DateTimeTrigger

        self._defer_to(DateTimeTrigger(self._awaited(context), end_from_trigger=self.end_from_trigger))

    def _event(self, context: Context) -> datetime:
        return self._awaited(context)


@known_to_engine
class DateTimeSensor(_MomentSensor):
    template_fields: Sequence[str] = ("target_time",)
    start_trigger_args: Any = StartsFrom("temporal.DateTimeTrigger", moment="", end_from_trigger=False)

    def __init__(self, *, target_time: str | datetime, **kwargs: Any) -> None:
        super().__init__(**{"deferrable": False, **kwargs})
        self.target_time = target_time

    @property
    def _moment(self) -> datetime:
        return as_instant(self.target_time, "target_time")

    def _awaited(self, context: Context) -> datetime:
        return self._moment

    def _start_arguments(self) -> dict[str, Any]:
        return {"target_time": self.target_time, "end_from_trigger": self.end_from_trigger}

    def _native_members(self) -> dict[str, Any] | None:
        at = instant_template(self.target_time)
        return None if at is None else {"kind": "time_sensor", "at": at}


@known_to_engine
class TimeSensor(_MomentSensor):
    """Waits for a time of day in the DAG's time zone, on the day when the sensor runs."""

    start_trigger_args: Any = StartsFrom("temporal.DateTimeTrigger", moment="", end_from_trigger=False)

    def __init__(self, *, target_time: time, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(target_time, time):
            raise TypeError(f"target_time of sensor {self.task_id!r} must be a datetime.time, not {target_time!r}")
        self.target_time = target_time

    @cached_property
    def target_datetime(self) -> datetime:
        zone = self.dag.timezone
        return timezone.convert_to_utc(datetime.combine(datetime.now(zone).date(), self.target_time, zone))

    def _awaited(self, context: Context) -> datetime:
        return self.target_datetime

    def _start_arguments(self) -> dict[str, Any]:
        return {"moment": self.target_datetime, "end_from_trigger": self.end_from_trigger}


@known_to_engine
class TimeDeltaSensor(_MomentSensor):
    """Waits until `delta` after the end of the data interval, or after the run was due if it has none."""

    template_fields: Sequence[str] = ("delta",)
    _times_out_when_deferred = True

    def __init__(self, *, delta: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def _awaited(self, context: Context) -> datetime:
        since = context.get("data_interval_end") or getattr(context.get("dag_run"), "run_after", None)
        if not isinstance(since, datetime):
            raise ValueError(f"the context's data_interval_end or dag_run.run_after must be a datetime, not {since!r}")
        moment: datetime = since + _as_delta(self.delta)
        return moment

    def _defer(self, context: Context) -> Any:
        return timezone.utcnow() > self._awaited(context) or super()._defer(context)

    def _native_members(self) -> dict[str, Any] | None:
        return {"kind": "time_sensor", "after": self.delta.total_seconds()} if type(self.delta) is timedelta else None


@known_to_engine
class WaitSensor(_MomentSensor):
    """Waits for `time_to_wait` from its own start, whatever its timeout."""

    template_fields: Sequence[str] = ("time_to_wait",)

    def __init__(self, *, time_to_wait: timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait

    def execute(self, context: Context) -> Any:
        if self.deferrable and not engine.in_job():
            self._defer(context)
        else:
            self._hand_over(context)
            sleep(max(_as_delta(self.time_to_wait).total_seconds(), 0))

    def _defer(self, context: Context) -> Any:
        from etesian.sensors.triggers import TimeDeltaTrigger

        self._defer_to(TimeDeltaTrigger(_as_delta(self.time_to_wait), end_from_trigger=True))

    def _awaited(self, context: Context) -> datetime:
        moment: datetime = timezone.utcnow() + _as_delta(self.time_to_wait)
        return moment

    def _has_timeout(self) -> bool:
        return False

    def _settings(self) -> dict[str, Any]:
        # Airflow's sleeps in any mode, and a poke that started afresh would move the moment.
        return super()._settings() | ({} if self.deferrable else {"mode": "poke"})


@known_to_engine
class DateTimeSensorAsync(DateTimeSensor):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "deferrable": True})


@known_to_engine
class TimeSensorAsync(TimeSensor):
    def __init__(self, **kwargs: Any) -> None:
        warn_as_provider("TimeSensorAsync is deprecated: use TimeSensor with deferrable=True")
        super().__init__(**{**kwargs, "deferrable": True})


@known_to_engine
class TimeDeltaSensorAsync(TimeDeltaSensor):
    def __init__(self, **kwargs: Any) -> None:
        warn_as_provider("TimeDeltaSensorAsync is deprecated: use TimeDeltaSensor with deferrable=True")
        super().__init__(**{**kwargs, "deferrable": True})


class DayOfWeekSensor(BaseSensorOperator):
    """Waits until today, or the logical date, is one of the given days in UTC."""

    def __init__(
        self,
        *,
        week_day: str | WeekDay | Iterable[str | WeekDay],
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self.use_task_logical_date = with_old_spelling(
            use_task_logical_date, "use_task_execution_day", use_task_execution_day
        )
        self._days = WeekDay.validate_week_day(week_day)

    def poke(self, context: Context) -> bool:
        moment = run_moment(context) if self.use_task_logical_date else timezone.utcnow()
        self.log.info("Poking until the day is %s; it is %s", self.week_day, WeekDay(moment.isoweekday()).name)
        return moment.isoweekday() in self._days


def _as_delta(given: Any) -> Any:
    """A number, which may come from a template, counts minutes."""
    return timedelta(minutes=int(given)) if isinstance(given, str | int | float) else given
