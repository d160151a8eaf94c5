"""The date helpers of Airflow 1.10 and 2."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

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
