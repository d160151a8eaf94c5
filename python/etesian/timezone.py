"""Dates and zones, as `airflow.utils.timezone` has them. A naive date is in `[core] default_timezone`."""

from __future__ import annotations

import datetime as dt
from typing import Any, overload

import pendulum
from pendulum import DateTime
from pendulum.tz.local_timezone import get_local_timezone
from pendulum.tz.timezone import FixedTimezone, Timezone

from etesian.config.configuration import conf

utc = pendulum.UTC


def parse_timezone(name: str | int) -> Timezone | FixedTimezone:
    """A zone from its name, or from an offset in seconds."""
    if isinstance(name, int):
        return FixedTimezone(name)
    return utc if name.lower() == "utc" else Timezone(name)


def local_timezone() -> Timezone | FixedTimezone:
    return get_local_timezone()


def default_timezone() -> Timezone | FixedTimezone:
    name = conf.get("core", "default_timezone", fallback="utc")
    return local_timezone() if name == "system" else parse_timezone(name)


def is_localized(value: dt.datetime) -> bool:
    return value.utcoffset() is not None


def is_naive(value: dt.datetime) -> bool:
    return not is_localized(value)


def utcnow() -> dt.datetime:
    return dt.datetime.now(utc)


def utc_epoch() -> dt.datetime:
    return dt.datetime(1970, 1, 1, tzinfo=utc)


def datetime(*args: Any, **kwargs: Any) -> dt.datetime:
    """Like `datetime.datetime`, but in the default zone unless `tzinfo` is given."""
    if "tzinfo" not in kwargs:
        kwargs["tzinfo"] = default_timezone()
    return dt.datetime(*args, **kwargs)


def parse(string: str, timezone: Any = None, *, strict: bool = False) -> DateTime:
    parsed: Any = pendulum.parse(string, tz=timezone or default_timezone(), strict=strict)
    return parsed  # type: ignore[no-any-return]


def from_timestamp(timestamp: float, tz: str | Timezone | FixedTimezone = utc) -> DateTime:
    return pendulum.from_timestamp(timestamp).in_timezone(tz)


@overload
def convert_to_utc(value: None) -> None: ...
@overload
def convert_to_utc(value: dt.datetime) -> DateTime: ...
def convert_to_utc(value: dt.datetime | None) -> DateTime | None:
    if value is None:
        return None
    aware = pendulum.instance(value, default_timezone()) if is_naive(value) else value
    return pendulum.instance(aware.astimezone(utc))


@overload
def make_aware(value: None, timezone: dt.tzinfo | None = None) -> None: ...
@overload
def make_aware(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime: ...
def make_aware(value: dt.datetime | None, timezone: dt.tzinfo | None = None) -> dt.datetime | None:
    """Gives a wall-clock time its zone. A time that happens twice is taken as the later one."""
    if value is None:
        return None
    if is_localized(value):
        raise ValueError(f"make_aware needs a datetime without a zone, but {value} has one")
    zone: Any = timezone or default_timezone()
    later = value.replace(fold=1)
    # pytz and pendulum each have a method of their own for this.
    attach = getattr(zone, "localize", None) or getattr(zone, "convert", None)
    return attach(later) if attach else later.replace(tzinfo=zone)


def make_naive(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime:
    """The wall-clock time in a zone, as a plain `datetime`."""
    if is_naive(value):
        raise ValueError(f"make_naive needs a datetime with a zone, but {value} has none")
    local = value.astimezone(timezone or default_timezone())
    return dt.datetime(*local.timetuple()[:6], local.microsecond)


@overload
def coerce_datetime(v: None, tz: dt.tzinfo | None = None) -> None: ...
@overload
def coerce_datetime(v: dt.datetime, tz: dt.tzinfo | None = None) -> DateTime: ...
def coerce_datetime(v: dt.datetime | None, tz: dt.tzinfo | None = None) -> DateTime | None:
    """Any datetime as an aware pendulum one."""
    if v is None:
        return None
    return pendulum.instance(v if v.tzinfo else make_aware(v, tz))


def td_format(td_object: dt.timedelta | float | None) -> str | None:
    """A duration such as `1d:2h:3M:4s`, with months of 30 days."""
    if not td_object:
        return None
    left = int(td_object.total_seconds() if isinstance(td_object, dt.timedelta) else td_object)
    parts = []
    for unit, seconds in (("y", 360 * 86400), ("m", 30 * 86400), ("d", 86400), ("h", 3600), ("M", 60), ("s", 1)):
        count, left = divmod(max(left, 0), seconds)
        if count:
            parts.append(f"{count}{unit}")
    return ":".join(parts) or "<1s"
