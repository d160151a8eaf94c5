"""The date helpers of Airflow 1.10 and 2."""

from __future__ import annotations

import bisect
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, Literal, cast

from etesian import dialect, timezone


def days_ago(n: float, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    """The given time of day in UTC, `n` days before today."""
    dialect.note_removed_name("days_ago")
    then = timezone.utcnow().replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
    return then - timedelta(days=n)


def parse_execution_date(execution_date_str: str) -> datetime:
    return timezone.parse(execution_date_str)


def datetime_to_nano(datetime: datetime | None) -> int | None:
    return int(timezone.convert_to_utc(datetime).timestamp() * 1e9) if datetime else None


def date_range(
    start_date: datetime, end_date: datetime | None = None, num: int | None = None, delta: Any = None
) -> list[datetime]:
    """From `start_date`, in steps of a timedelta or a cron expression. A negative `num` goes back in time."""
    if not delta:
        return []
    if end_date and num:
        raise ValueError("date_range takes end_date or num, not both")
    if end_date and end_date < start_date:
        raise ValueError(f"date_range's end_date, {end_date}, is before its start_date, {start_date}")
    zone, backwards = start_date.tzinfo, bool(num and num < 0)
    last = timezone.convert_to_utc(end_date or timezone.utcnow())
    # A cron expression follows the wall clock. A length of time is added by the start date's own arithmetic.
    at = start_date
    if isinstance(delta, str) and zone:
        at = timezone.make_naive(start_date, zone)
    dates: list[datetime] = []
    while True:
        date = at if at.tzinfo else timezone.make_aware(at, zone)
        if len(dates) == abs(num) if num else date > last:
            return sorted(dates)
        dates.append(date)
        if isinstance(delta, str):
            at = _next_tick(delta, at, backwards)
        else:
            at = at - abs(delta) if backwards else at + abs(delta)


def _next_tick(cron: str, naive: datetime, backwards: bool) -> datetime:
    from etesian.authoring.timetable_bases import CronMixin

    ticks, at = CronMixin(cron, "UTC"), naive.replace(tzinfo=timezone.utc)
    return timezone.make_naive(ticks._get_prev(at) if backwards else ticks._get_next(at), timezone.utc)


TimeUnit = Literal["days", "hours", "minutes", "seconds"]
_SECONDS_IN: dict[TimeUnit, int] = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def infer_time_unit(time_seconds_arr: Collection[float]) -> TimeUnit:
    """The largest unit of which the longest time has more than two."""
    if not time_seconds_arr:
        return "hours"
    return next((unit for unit, seconds in _SECONDS_IN.items() if max(time_seconds_arr) > 2 * seconds), "seconds")


def scale_time_units(time_seconds_arr: Collection[float], unit: TimeUnit) -> list[float]:
    return [seconds / _SECONDS_IN.get(unit, 1) for seconds in time_seconds_arr]


def round_time(dt: datetime, delta: Any, start_date: datetime | None = None) -> datetime:
    """The nearest of `start_date` plus a whole number of steps. As in Airflow, a cron expression ignores `dt`."""
    first = start_date or datetime.min.replace(tzinfo=timezone.utc)
    if isinstance(delta, str):
        naive = timezone.make_naive(first, first.tzinfo)
        return timezone.make_aware(_next_tick(delta, naive, backwards=True), first.tzinfo)
    dt = dt.replace(microsecond=0)
    enough = 1
    while first + enough * delta < dt:
        enough *= 2
    steps = max(1, bisect.bisect_left(range(enough + 1), dt, key=lambda count: first + count * delta))
    later, earlier = first + steps * delta, first + (steps - 1) * delta
    return cast("datetime", later if later - dt <= dt - earlier else earlier)
