"""What the engine's rows have in common."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NoReturn

from etesian import timezone
from etesian.exceptions import AirflowException


def read_instant(text: str | None) -> Any:
    """A plain datetime in UTC, or None."""
    return datetime.fromisoformat(text.replace("Z", "+00:00")).astimezone(timezone.utc) if text else None


def write_instant(value: datetime) -> str:
    return timezone.convert_to_utc(value).isoformat()


def filters(**given: Any) -> dict[str, Any]:
    """The members of a query. Each takes one value or several, and is left out if it has none."""
    members = {}
    for name, value in given.items():
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if value is not None and values:
            members[name] = [write_instant(each) if isinstance(each, datetime) else str(each) for each in values]
    return members


def refuse_change(what: str, instead: str) -> NoReturn:
    raise AirflowException(f"{what} is not supported: only the scheduler changes states. Instead, {instead}")
