"""A sensor that waits for events of an asset, and the moments of a run that can bound them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from etesian.exceptions import AirflowOptionalProviderFeatureException
from etesian.runtime.asset_events import InletEventsAccessors
from etesian.sensors.base import BaseSensorOperator, PokeReturnValue
from etesian.values.fields import ResolveMixin

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class AssetEventTimeBound(Protocol):
    """Any object with this method can be the sensor's `after` or `before`."""

    def resolve(self, context: Context) -> datetime: ...


class _MomentOfRun(ResolveMixin):
    _anchor: ClassVar[str]
    """A name in the context, and perhaps an attribute of its value."""

    def __init__(self, *, offset: timedelta = timedelta(0)) -> None:
        self.offset = offset

    def __repr__(self) -> str:
        return f"{type(self).__name__}(offset={self.offset!r})"

    def serialize(self) -> dict[str, Any]:
        return {"anchor": self._anchor, "offset_seconds": self.offset.total_seconds()}

    def resolve(self, context: Context) -> datetime:
        name, _, attribute = self._anchor.partition(".")
        moment: datetime | None = getattr(context.get(name), attribute, None) if attribute else context.get(name)
        if moment is None:
            raise ValueError(f"{type(self).__name__} counts from {self._anchor!r}, which this run does not have")
        return moment + self.offset


class RunStart(_MomentOfRun):
    _anchor = "dag_run.start_date"


class RunAfter(_MomentOfRun):
    _anchor = "dag_run.run_after"


class LogicalDate(_MomentOfRun):
    _anchor = "logical_date"


class DataIntervalStart(_MomentOfRun):
    _anchor = "data_interval_start"


class DataIntervalEnd(_MomentOfRun):
    _anchor = "data_interval_end"


class AssetEventSensor(BaseSensorOperator):
    """Waits for at least, or exactly, `expected_count` events between two bounds. Its result is those events.

    `process_result` may filter or replace them before they are counted.
    """

    template_fields: Sequence[str] = ("partition_key", "partition_key_regexp_pattern", "extra", "after", "before")

    def __init__(
        self,
        *,
        asset: Any,
        after: datetime | str | AssetEventTimeBound | None = None,
        before: datetime | str | AssetEventTimeBound | None = None,
        ascending: bool = True,
        limit: int | None = None,
        partition_key: str | None = None,
        partition_key_regexp_pattern: str | None = None,
        extra: dict[str, str] | None = None,
        expected_count: int = 1,
        count_policy: str = "minimum",
        process_result: Callable[[list[Any]], list[Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.asset = asset
        self.after = after
        self.before = before
        self.ascending = ascending
        self.limit = limit
        self.partition_key = partition_key
        self.partition_key_regexp_pattern = partition_key_regexp_pattern
        self.extra = extra
        self.expected_count = expected_count
        self.count_policy = count_policy
        self.process_result = process_result
        self._check_counts()
        self._check_filters()
        if asset not in self.inlets:
            self.inlets = [*self.inlets, asset]

    def _check_counts(self) -> None:
        whose = f"of sensor {self.task_id!r}"
        if self.count_policy not in ("minimum", "exact"):
            raise ValueError(f"count_policy {whose} must be 'minimum' or 'exact', not {self.count_policy!r}")
        if self.expected_count < 0:
            raise ValueError(f"expected_count {whose} must be 0 or more, not {self.expected_count}")
        # To know that there are exactly so many, it must be able to see one more.
        needed = 1 if self.process_result else max(self.expected_count + (self.count_policy == "exact"), 1)
        if self.limit is not None and self.limit < needed:
            raise ValueError(f"limit {whose} must be at least {needed}, not {self.limit}")

    def _check_filters(self) -> None:
        if self.partition_key is not None or self.partition_key_regexp_pattern is not None or self.extra:
            raise AirflowOptionalProviderFeatureException(
                f"sensor {self.task_id!r}: partition_key, partition_key_regexp_pattern and extra need Airflow 3.4; "
                "filter the events in process_result"
            )
        if self.after is None and self.before is None:
            raise ValueError(f"sensor {self.task_id!r} requires at least one filter: give it after or before")

    def poke(self, context: Context) -> PokeReturnValue:
        self._check_filters()
        # A mapped sensor's inlets lack the asset, which only each instance adds.
        events = InletEventsAccessors([self.asset])[self.asset].ascending(self.ascending)
        if self.after is not None:
            events.after(_moment(self.after, context))
        if self.before is not None:
            events.before(_moment(self.before, context))
        if self.limit is not None:
            events.limit(self.limit)
        found = self.process_result(list(events)) if self.process_result else list(events)
        self.log.info("%d events match, and the %s count is %d", len(found), self.count_policy, self.expected_count)
        if len(found) < self.expected_count or (self.count_policy == "exact" and len(found) > self.expected_count):
            return PokeReturnValue(False)
        return PokeReturnValue(True, [_as_json(each) for each in found])


def _moment(bound: Any, context: Context) -> Any:
    return bound.resolve(context) if hasattr(bound, "resolve") else bound


def _as_json(item: Any) -> Any:
    """An event, or a pydantic model that `process_result` has made of one."""
    return item.model_dump(mode="json") if hasattr(item, "model_dump") else item
