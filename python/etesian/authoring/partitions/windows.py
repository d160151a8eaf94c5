"""A window lists the small partitions that make up a large one."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, ClassVar

from etesian.authoring.partitions.parts import Part


class Window(Part):
    """Subclass it, with a `to_upstream`, for a window of your own."""

    class Direction(str, Enum):
        """Whether the period starts at the key, or ends with it."""

        BACKWARD = "backward"
        FORWARD = "forward"

    expected_decoded_type: ClassVar[type] = str

    def __init__(self, *, direction: Window.Direction | str = Direction.FORWARD) -> None:
        self.direction = self.Direction(direction)

    def to_upstream(self, decoded_downstream: Any) -> Iterable[Any]:
        raise NotImplementedError(f"{type(self).__name__} has no to_upstream")

    def serialize(self) -> dict[str, Any]:
        return {"direction": self.direction.value}


class _ClockWindow(Window):
    """It counts on the wall clock, so a day has 24 members even when the clocks change."""

    expected_decoded_type = datetime
    _step: ClassVar[timedelta]
    _length: ClassVar[int]

    def _member(self, start: datetime, offset: int) -> datetime:
        return start + offset * self._step

    def _count(self, start: datetime) -> int:
        return self._length

    def to_upstream(self, period_start: datetime) -> Iterable[datetime]:
        count = self._count(period_start)
        first = 1 - count if self.direction is self.Direction.BACKWARD else 0
        return [self._member(period_start, first + place) for place in range(count)]


class HourWindow(_ClockWindow):
    _step, _length = timedelta(minutes=1), 60


class DayWindow(_ClockWindow):
    _step, _length = timedelta(hours=1), 24


class WeekWindow(_ClockWindow):
    _step, _length = timedelta(days=1), 7


def _months_on(start: datetime, months: int, window: Window) -> datetime:
    if start.day != 1:
        raise ValueError(f"{type(window).__name__} has to start on day 1 of a month, not at {start.isoformat()}")
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return start.replace(year=year, month=month + 1)


class MonthWindow(_ClockWindow):
    _step = timedelta(days=1)

    def _count(self, start: datetime) -> int:
        return abs(_months_on(start, -1 if self.direction is self.Direction.BACKWARD else 1, self) - start).days


class _WindowOfMonths(_ClockWindow):
    def _member(self, start: datetime, offset: int) -> datetime:
        return _months_on(start, offset, self)


class QuarterWindow(_WindowOfMonths):
    _length = 3


class YearWindow(_WindowOfMonths):
    _length = 12


class SegmentWindow(Window):
    """The same names, such as regions, for every key."""

    def __init__(self, segments: Iterable[str]) -> None:
        given = list(segments)
        if not given:
            raise ValueError("SegmentWindow needs at least one segment key")
        for segment in given:
            if not isinstance(segment, str):
                raise ValueError(f"the keys of a SegmentWindow must be str, and {segment!r} is not")
            if not segment:
                raise ValueError("the keys of a SegmentWindow must be non-empty")
        self._segments = frozenset(given)

    def to_upstream(self, decoded_downstream: Any) -> Iterable[str]:
        return self._segments

    def serialize(self) -> dict[str, Any]:
        return {"segments": sorted(self._segments)}
