"""The mappers of keys that are dates and times."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo
from typing import Any, ClassVar

from etesian import timezone as zones
from etesian.authoring.partitions.mappers import PartitionMapper, one_key_from
from etesian.authoring.partitions.parts import encode
from etesian.authoring.partitions.windows import Window
from etesian.authoring.timetable_bases import zone_name

KEY_FORMAT = "%Y-%m-%dT%H:%M:%S"


def zone_argument(zone: tzinfo) -> str | int:
    """What `parse_timezone` takes: a name, or a fixed offset in seconds."""
    name, offset = zone_name(zone), zone.utcoffset(None)
    return int(offset.total_seconds()) if offset and name[0] in "+-" else name


class _BaseTemporalMapper(PartitionMapper):
    """Reads a key with `input_format`, and writes the start of its period with `output_format`."""

    expected_decoded_type = datetime
    default_output_format: ClassVar[str]

    def __init__(
        self,
        *,
        timezone: str | tzinfo = "UTC",
        input_format: str = KEY_FORMAT,
        output_format: str | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        self._timezone = zones.parse_timezone(timezone) if isinstance(timezone, str | int) else timezone
        self.input_format = input_format
        self.output_format = output_format or self.default_output_format

    def normalize(self, dt: datetime) -> datetime:
        """The start of the period that `dt` is in."""
        raise NotImplementedError(f"{type(self).__name__} has no normalize")

    def format(self, dt: datetime) -> str:
        return dt.strftime(self.output_format)

    def to_downstream(self, key: str) -> str:
        read = datetime.strptime(key, self.input_format)
        local = read.astimezone(self._timezone) if read.tzinfo else zones.make_aware(read, self._timezone)
        return self.format(self.normalize(local))

    def decode_downstream(self, downstream_key: str) -> datetime:
        return datetime.strptime(downstream_key, self.output_format)

    def encode_upstream(self, dt: datetime) -> str:
        wall_clock = zones.make_naive(dt, self._timezone) if dt.tzinfo else dt
        return zones.make_aware(wall_clock, self._timezone).strftime(self.input_format)

    def to_partition_date(self, downstream_key: str) -> datetime:
        start = self.normalize(self.decode_downstream(downstream_key))
        return start if start.tzinfo else zones.make_aware(start, self._timezone)

    def _arguments(self) -> dict[str, Any]:
        formats = {"input_format": self.input_format, "output_format": self.output_format}
        return {"timezone": zone_argument(self._timezone), **formats}

    def _numbers_in(self, key: str, *wanted: str) -> list[int]:
        """Reads fields of a key whose format `strptime` cannot take: it has a week's number, or a quarter's."""
        pattern = ""
        for place, piece in enumerate(re.split(r"(%[YmdHMSVUW]|\{\w+\})", self.output_format)):
            name = piece.strip("%{}")
            digits = {"%Y": r"\d{4}", "{quarter}": "[1-4]"}.get(piece, r"\d\d" if piece.startswith("%") else r"\w+")
            pattern += f"(?P<{name}>{digits})" if place % 2 else re.escape(piece)
        found = re.fullmatch(pattern, key)
        if not found or not set(wanted) <= found.groupdict().keys():
            raise ValueError(
                f"{type(self).__name__} cannot read {', '.join(wanted)} from {key!r} as {self.output_format!r}"
            )
        return [int(found[name]) for name in wanted]


def _midnight(dt: datetime) -> datetime:
    return dt.replace(hour=0, minute=0, second=0, microsecond=0)


class StartOfHourMapper(_BaseTemporalMapper):
    default_output_format = "%Y-%m-%dT%H"

    def normalize(self, dt: datetime) -> datetime:
        return dt.replace(minute=0, second=0, microsecond=0)


class StartOfDayMapper(_BaseTemporalMapper):
    default_output_format = "%Y-%m-%d"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt)


class StartOfWeekMapper(_BaseTemporalMapper):
    """A week starts on Monday."""

    default_output_format = "%Y-%m-%d (W%V)"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt - timedelta(days=dt.weekday()))

    def decode_downstream(self, downstream_key: str) -> datetime:
        year, month, day = self._numbers_in(downstream_key, "Y", "m", "d")
        return datetime(year, month, day)


class StartOfMonthMapper(_BaseTemporalMapper):
    default_output_format = "%Y-%m"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt.replace(day=1))


class StartOfQuarterMapper(_BaseTemporalMapper):
    default_output_format = "%Y-Q{quarter}"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt.replace(month=dt.month - (dt.month - 1) % 3, day=1))

    def format(self, dt: datetime) -> str:
        return super().format(dt).format(quarter=(dt.month + 2) // 3)

    def decode_downstream(self, downstream_key: str) -> datetime:
        year, quarter = self._numbers_in(downstream_key, "Y", "quarter")
        return datetime(year, quarter * 3 - 2, 1)


class StartOfYearMapper(_BaseTemporalMapper):
    default_output_format = "%Y"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt.replace(month=1, day=1))


class FanOutMapper(PartitionMapper):
    """One key makes a run for each member of its window."""

    default_downstream_mapper_by_window_name: ClassVar[dict[str, type[PartitionMapper]]] = {
        "DayWindow": StartOfHourMapper,
        **dict.fromkeys(("WeekWindow", "MonthWindow"), StartOfDayMapper),
        **dict.fromkeys(("QuarterWindow", "YearWindow"), StartOfMonthMapper),
    }

    def __init__(
        self,
        *,
        upstream_mapper: PartitionMapper,
        window: Window,
        downstream_mapper: PartitionMapper | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        if downstream_mapper is None:
            name = type(window).__name__
            if name not in self.default_downstream_mapper_by_window_name:
                raise ValueError(f"a FanOutMapper has no default downstream_mapper for a {name}: give one")
            downstream_mapper = self.default_downstream_mapper_by_window_name[name]()
        self.upstream_mapper = upstream_mapper
        self.window = window
        self.downstream_mapper = downstream_mapper

    def to_downstream(self, key: str) -> Iterable[str]:
        period = self.upstream_mapper.decode_downstream(one_key_from(self.upstream_mapper, key, self))
        return [self._key_of(member) for member in self.window.to_upstream(period)]

    def _key_of(self, member: Any) -> str:
        if callable(write := getattr(self.downstream_mapper, "format", None)):
            return write(member)  # type: ignore[no-any-return]
        return member.isoformat() if isinstance(member, datetime) else str(member)

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.downstream_mapper.to_partition_date(downstream_key)

    def _arguments(self) -> dict[str, Any]:
        return {name: encode(getattr(self, name)) for name in ("upstream_mapper", "window", "downstream_mapper")}
