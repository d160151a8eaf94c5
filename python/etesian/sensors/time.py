"""Sensors that wait for a moment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta
from functools import cached_property
from time import sleep
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.operators.calendar import run_moment, with_old_spelling
from etesian.operators.native import known_to_engine
from etesian.sensors.base import BaseSensorOperator, EngineSensor
from etesian.utils.instants import as_instant, instant_template
from etesian.utils.weekday import WeekDay

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class _MomentSensor(EngineSensor):
    _times_out_when_deferred = False

    # start_from_trigger and trigger_kwargs choose which of Airflow's processes waits. Here it is always the engine.
    def __init__(
        self,
        *,
        start_from_trigger: bool = False,
        end_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.end_from_trigger = end_from_trigger

    def _moment(self, context: Context) -> datetime:
        raise NotImplementedError

    def poke(self, context: Context) -> bool:
        moment = self._moment(context)
        self.log.info("Checking whether %s has come", moment)
        return timezone.utcnow() > moment

    def _condition(self, context: Context) -> dict[str, Any]:
        return {"kind": "time", "at": timezone.convert_to_utc(self._moment(context)).isoformat()}

    def _event(self, context: Context) -> datetime:
        return self._moment(context)


@known_to_engine
class DateTimeSensor(_MomentSensor):
    template_fields: Sequence[str] = ("target_time",)

    def __init__(self, *, target_time: str | datetime, **kwargs: Any) -> None:
        super().__init__(**{"deferrable": False, **kwargs})
        self.target_time = target_time

    def _moment(self, context: Context) -> datetime:
        return as_instant(self.target_time, "target_time")

    def _native_members(self) -> dict[str, Any] | None:
        at = instant_template(self.target_time)
        return None if at is None else {"kind": "time_sensor", "at": at}


@known_to_engine
class TimeSensor(_MomentSensor):
    """Waits for a time of day in the DAG's time zone, on the day when the sensor runs."""

    def __init__(self, *, target_time: time, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(target_time, time):
            raise TypeError(f"target_time of sensor {self.task_id!r} must be a datetime.time, not {target_time!r}")
        self.target_time = target_time

    @cached_property
    def target_datetime(self) -> datetime:
        zone = self.dag.timezone
        return timezone.convert_to_utc(datetime.combine(datetime.now(zone).date(), self.target_time, zone))

    def _moment(self, context: Context) -> datetime:
        return self.target_datetime


@known_to_engine
class TimeDeltaSensor(_MomentSensor):
    """Waits until `delta` after the end of the data interval, or after the run was due if it has none."""

    template_fields: Sequence[str] = ("delta",)
    _times_out_when_deferred = True

    def __init__(self, *, delta: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def _moment(self, context: Context) -> datetime:
        moment: datetime = (context.get("data_interval_end") or context["dag_run"].run_after) + _as_delta(self.delta)
        return moment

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
        self._hand_over(context)
        sleep(max(_as_delta(self.time_to_wait).total_seconds(), 0))

    def _moment(self, context: Context) -> datetime:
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
        super().__init__(**{**kwargs, "deferrable": True})


@known_to_engine
class TimeDeltaSensorAsync(TimeDeltaSensor):
    def __init__(self, **kwargs: Any) -> None:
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
