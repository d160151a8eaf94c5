"""The date helpers of Airflow 1.10 and 2."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

from etesian import dialect, timezone

cron_presets = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}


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
    from etesian.authoring.dag import DAG

    if end_date and num:
        raise ValueError("date_range takes end_date or num, not both")
    if not delta:
        return []
    schedule = DAG("date_range", start_date=start_date, schedule=delta)
    step = schedule.previous_schedule if num and num < 0 else schedule.following_schedule
    last = timezone.convert_to_utc(end_date or timezone.utcnow())
    dates: list[datetime] = []
    at: datetime | None = timezone.convert_to_utc(start_date)
    while at and (len(dates) < abs(num) if num else at <= last):
        dates.append(at.astimezone(schedule.timezone))
        at = step(at)
    return sorted(dates)
