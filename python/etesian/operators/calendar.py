"""Branches on the time of day and on the day of the week."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from etesian import dialect, timezone
from etesian.exceptions import AirflowException
from etesian.operators.branch import BaseBranchOperator, Choice
from etesian.utils.weekday import WeekDay

if TYPE_CHECKING:
    from etesian.runtime.context import Context


def run_moment(context: Context) -> datetime:
    """The run's logical date, or when it was due if it has none."""
    date = context.get("logical_date") or context.get("execution_date")
    moment: datetime | None = date or getattr(context.get("dag_run"), "run_after", None)
    if not moment:
        raise ValueError("the context has neither a logical_date nor a dag_run with a run_after")
    return moment


def target_times_as_dates(
    base_date: datetime, lower: datetime | time | None, upper: datetime | time | None
) -> tuple[datetime | None, datetime | None]:
    """Puts times of day on `base_date`. An upper bound that then comes first is on the day after."""
    first, last = (datetime.combine(base_date, each) if isinstance(each, time) else each for each in (lower, upper))
    if (isinstance(lower, time) or isinstance(upper, time)) and first and last and last < first:
        return first, last + timedelta(days=1)
    return first, last


def with_old_spelling(value: bool, old_name: str, old_value: bool) -> bool:
    if old_value:
        dialect.note_removed_name(old_name)
    return value or old_value


class BranchDateTimeOperator(BaseBranchOperator):
    """Branches on whether the moment is between two bounds, inclusive. Naive bounds are in the DAG's time zone."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: str | Iterable[str],
        follow_task_ids_if_false: str | Iterable[str],
        target_lower: datetime | time | None,
        target_upper: datetime | time | None,
        use_task_logical_date: bool = False,
        use_task_execution_date: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if target_lower is None and target_upper is None:
            raise AirflowException(f"task {self.task_id!r} needs target_lower, target_upper or both")
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.target_lower = target_lower
        self.target_upper = target_upper
        self.use_task_logical_date = with_old_spelling(
            use_task_logical_date, "use_task_execution_date", use_task_execution_date
        )

    def choose_branch(self, context: Context) -> Choice:
        moment = run_moment(context) if self.use_task_logical_date else timezone.utcnow()
        lower, upper = target_times_as_dates(moment, self._zoned(self.target_lower), self._zoned(self.target_upper))
        within = (lower is None or lower <= moment) and (upper is None or moment <= upper)
        return self.follow_task_ids_if_true if within else self.follow_task_ids_if_false

    def _zoned(self, bound: datetime | time | None) -> datetime | time | None:
        return bound if bound is None or bound.tzinfo else bound.replace(tzinfo=self.dag.timezone)


class BranchDayOfWeekOperator(BaseBranchOperator):
    """Branches on today in the DAG's time zone, or on the logical date in UTC."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: str | Iterable[str],
        follow_task_ids_if_false: str | Iterable[str],
        week_day: str | WeekDay | Iterable[str | WeekDay],
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.week_day = week_day
        self.use_task_logical_date = with_old_spelling(
            use_task_logical_date, "use_task_execution_day", use_task_execution_day
        )
        self._days = WeekDay.validate_week_day(week_day)

    def choose_branch(self, context: Context) -> Choice:
        moment = run_moment(context) if self.use_task_logical_date else timezone.utcnow().astimezone(self.dag.timezone)
        return self.follow_task_ids_if_true if moment.isoweekday() in self._days else self.follow_task_ids_if_false
