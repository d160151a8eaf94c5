"""The date helpers of Airflow 1.10 and 2."""

from __future__ import annotations

from datetime import datetime, timedelta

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
