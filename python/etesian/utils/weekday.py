"""Days of the week, and the ways in which a DAG may name them."""

from __future__ import annotations

import enum
from collections.abc import Iterable


class WeekDay(enum.IntEnum):
    """Numbered as `datetime.isoweekday` does."""

    MONDAY = 1
    TUESDAY = 2
    WEDNESDAY = 3
    THURSDAY = 4
    FRIDAY = 5
    SATURDAY = 6
    SUNDAY = 7

    @classmethod
    def get_weekday_number(cls, week_day_str: str) -> WeekDay:
        day = cls.__members__.get(str(week_day_str).upper())
        if day is None:
            raise AttributeError(f"{week_day_str!r} is not a day of the week: write it in full, as in 'Monday'")
        return day

    @classmethod
    def convert(cls, day: str | WeekDay) -> int:
        return day if isinstance(day, WeekDay) else cls.get_weekday_number(day)

    @classmethod
    def validate_week_day(cls, week_day: str | WeekDay | Iterable[str | WeekDay]) -> set[int]:
        if isinstance(week_day, str | WeekDay):
            return {cls.convert(week_day)}
        if not isinstance(week_day, Iterable):
            raise TypeError(f"week_day must be a day's name, a WeekDay or a collection of them, not {week_day!r}")
        return {cls.convert(day) for day in week_day}
