"""Arguments that give a moment as a datetime, as text or as a template."""

from __future__ import annotations

import re
from datetime import datetime

from etesian import timezone


def as_instant(given: object, name: str) -> datetime:
    """The rendered argument in UTC. Without an offset, it is in the default time zone."""
    if not isinstance(given, str | datetime):
        raise TypeError(f"{name} must be a datetime or a string, not {given!r}")
    try:
        return timezone.convert_to_utc(timezone.parse(given) if isinstance(given, str) else given)
    except ValueError as error:
        raise ValueError(f"{name} is {given!r}, which is not a date: write it as 2024-03-05T06:30:00+00:00") from error


def instant_template(given: object) -> str | None:
    """The argument as the engine can render and read it, or None if only Python can be sure to."""
    if type(given) is str and "{" in given:
        return given
    # Text without a full date is completed from the clock.
    if isinstance(given, datetime) or (type(given) is str and re.match(r"\d{4}-\d\d-\d\d", given)):
        try:
            return as_instant(given, "the date").isoformat()
        except ValueError:
            return None
    return None
