"""The timetables whose runs have partition keys."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta, tzinfo
from typing import Any

from etesian import timezone as zones
from etesian.authoring.partitions.mappers import IdentityMapper, PartitionMapper
from etesian.authoring.partitions.parts import encode
from etesian.authoring.partitions.temporal import KEY_FORMAT
from etesian.authoring.timetable_bases import (
    DagRunInfo,
    DataInterval,
    Moment,
    PartitionMapperInfo,
    TimeRestriction,
    Timetable,
)
from etesian.authoring.timetables import AssetTriggeredTimetable, CronTriggerTimetable, NullTimetable
from etesian.exceptions import InvalidPartitionKeyError
from etesian.values.assets import AssetAlias, BaseAsset

# The formats that the engine writes just as Python does.
_PLAIN_FORMAT = re.compile(r"([ -$&-~]|%[YymdHMSjGVuwUW%])+")


class PartitionedAtRuntime(NullTimetable):
    """It has no schedule. A run gets its key from whoever triggers it, or its tasks name the partitions they update."""

    description = "Never, partition key(s) set at runtime"
    summary = "PartitionedAtRuntime"
    partitioned_at_runtime = True


class CronPartitionTimetable(CronTriggerTimetable):
    """Each tick has a run with no logical date, for the partition that lies `run_offset` ticks from it."""

    _arguments: tuple[str, ...] = ("expression", "timezone", "run_immediately", "run_offset", "key_format")

    partitioned = True

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        run_offset: int | None = None,
        run_immediately: bool | timedelta = False,
        key_format: str = KEY_FORMAT,
    ) -> None:
        if not isinstance(run_offset, int | None):
            raise ValueError(f"run_offset has to be an integer, a number of ticks, and not {run_offset!r}")
        super().__init__(cron, timezone=timezone, run_immediately=run_immediately)
        self.run_offset = run_offset
        self.key_format = key_format
        self._run_offset = int(run_offset or 0)
        self._key_format = key_format

    def schedule_form(self) -> dict[str, Any]:
        if _PLAIN_FORMAT.fullmatch(self._key_format):
            return super().schedule_form()
        return Timetable.schedule_form(self)

    def partition_form(self) -> dict[str, Any]:
        return super().partition_form() | {"key_format": self._key_format, "run_offset": self._run_offset}

    def _format_key(self, partition_date: datetime) -> str:
        return partition_date.astimezone(self._timezone).strftime(self._key_format)

    def _get_partition_date(self, *, run_date: Moment) -> Moment:
        step = self._get_next if self._run_offset > 0 else self._get_prev
        for _ in range(abs(self._run_offset)):
            run_date = step(run_date)
        return run_date

    def _get_partition_info(self, run_date: Moment) -> tuple[Moment, str]:
        date = self._get_partition_date(run_date=run_date)
        return date, self._format_key(date)

    def _decode_partition_date(self, partition_key: str) -> datetime:
        try:
            return zones.make_aware(datetime.strptime(partition_key, self._key_format), self._timezone)
        except ValueError as error:
            cause = f"the partition key {partition_key!r} does not match the key_format {self._key_format!r}"
            raise InvalidPartitionKeyError(cause) from error

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = DataInterval.exact(last_dagrun_info.run_after) if last_dagrun_info else None
        tick = self.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)
        return tick and DagRunInfo(tick.run_after, None, *self._get_partition_info(tick.run_after))

    def iter_partition_dagrun_infos(self, *, earliest: datetime, latest: datetime) -> Iterator[DagRunInfo]:
        tick = self._align_to_next(self.localize_partition_datetime(earliest))
        end = self.localize_partition_datetime(latest)
        while tick <= end:
            yield DagRunInfo(tick, None, tick, self._format_key(tick))
            tick = self._get_next(tick)

    def generate_run_id(self, *, run_type: Any, data_interval: DataInterval | None = None, **extra: Any) -> str:
        pieces = extra["run_after"].isoformat(), extra.get("partition_key"), os.urandom(4).hex()
        return str(run_type.generate_run_id(suffix="__".join(filter(None, pieces))))


class PartitionedAssetTimetable(AssetTriggeredTimetable):
    """A run starts for each key for which the updates of the assets, once they are mapped, meet the condition."""

    summary = "Partitioned Asset"
    partitioned = True

    def __init__(
        self,
        assets: BaseAsset | Iterable[BaseAsset],
        partition_mapper_config: Mapping[BaseAsset, PartitionMapper] | None = None,
        default_partition_mapper: PartitionMapper | None = None,
    ) -> None:
        super().__init__(assets)
        self.partition_mapper_config = dict(partition_mapper_config or {})
        self.default_partition_mapper = default_partition_mapper or IdentityMapper()

    def get_partition_mapper(self, *, name: str = "", uri: str = "") -> PartitionMapper:
        """As in Airflow, the URI is looked at only if there is no name."""
        member, wanted = ("name", name) if name else ("uri", uri)
        for assets, mapper in reversed(self.partition_mapper_config.items()):
            if any(identity.get(member) == wanted for identity in _identities(assets)):
                return mapper
        return self.default_partition_mapper

    @property
    def partition_mapper_info(self) -> list[PartitionMapperInfo]:
        return [{**identity, "is_rollup": mapper.is_rollup} for identity, mapper in _mappers_of(self)]  # type: ignore[typeddict-item]

    def _decode_partition_date(self, partition_key: str) -> datetime | None:
        try:
            dates = {mapper.to_partition_date(partition_key) for _, mapper in _mappers_of(self)} - {None}
        except ValueError as error:
            raise InvalidPartitionKeyError(f"the mappers cannot read the key {partition_key!r}: {error}") from error
        return dates.pop() if len(dates) == 1 else None

    def schedule_form(self) -> dict[str, Any]:
        return self._engine_form()

    def partition_form(self) -> dict[str, Any]:
        for mapper in (self.default_partition_mapper, *self.partition_mapper_config.values()):
            if getattr(type(mapper), "to_downstream", None) in (None, PartitionMapper.to_downstream):
                raise TypeError(f"a partition mapper has to be a PartitionMapper with a to_downstream, not {mapper!r}")
        # A class is known by its name alone, since the module of a DAG file is named after the file's path.
        text = re.sub(r'("__type": ")[^"]*\.', r"\1", json.dumps(compute_rollup_fingerprint(self), sort_keys=True))
        return {"is_partitioned": True, "mappers": hashlib.sha256(text.encode()).hexdigest()[:16]}


def _identities(assets: BaseAsset | None) -> Iterator[dict[str, str]]:
    """The name, the URI or both, of each asset and reference."""
    for leaf in assets.leaves() if assets else ():
        if not isinstance(leaf, AssetAlias):
            yield {member: value for member in ("name", "uri") if (value := leaf.form().get(member))}


def _mappers_of(timetable: Timetable) -> list[tuple[dict[str, str], PartitionMapper]]:
    return [(each, timetable.get_partition_mapper(**each)) for each in _identities(timetable.asset_condition)]


def compute_rollup_fingerprint(timetable: Timetable) -> dict[str, Any]:
    """The definition of each asset's mapper, under "name|uri"."""
    pairs = _mappers_of(timetable) if timetable.partitioned else []
    named = {f"{each.get('name', '')}|{each.get('uri', '')}": encode(mapper) for each, mapper in pairs}
    return dict(sorted(named.items()))
