"""The arguments of built-in timetables as JSON, in Airflow's spelling. Subclasses extend it, and lineage shows it."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from etesian import timezone

_DELTAS = ("delta", "interval", "run_immediately")


def encoded(name: str, value: Any) -> Any:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if name in _DELTAS and not isinstance(value, bool):
        fields = {field: amount for field, amount in vars(value).items() if amount and not field.startswith("_")}
        if day := fields.get("weekday"):
            fields["weekday"] = [day.weekday, day.n] if day.n else [day.weekday]
        return fields
    if name == "event_dates":
        return [date.isoformat() for date in value]
    return value


def decoded(name: str, value: Any) -> Any:
    if name in _DELTAS and isinstance(value, dict):
        from dateutil.relativedelta import relativedelta, weekday

        fields: dict[str, Any] = {"weekday": weekday(*value["weekday"])} if "weekday" in value else {}
        return relativedelta(**{**value, **fields})
    if name in _DELTAS and not isinstance(value, bool):
        return timedelta(seconds=value)
    if name == "event_dates":
        return [timezone.parse(date) for date in value]
    return timezone.parse_timezone(value) if name == "timezone" and isinstance(value, int) else value
