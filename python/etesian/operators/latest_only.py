"""A task that lets only the newest scheduled run through."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.timetable_bases import DataInterval, TimeRestriction
from etesian.client import engine
from etesian.operators.branch import BaseBranchOperator, Choice
from etesian.operators.native import known_to_engine, runs_as_shipped

if TYPE_CHECKING:
    from etesian.runtime.context import Context


@known_to_engine
class LatestOnlyOperator(BaseBranchOperator):
    """Skips its children in a run that the schedule has already left behind. Manual runs always pass."""

    ui_color = "#e9ffdb"

    def choose_branch(self, context: Context) -> Choice:
        is_latest = engine.request("run.is_latest") if engine.in_job() else self._is_latest(context["dag_run"])
        return sorted(self.downstream_task_ids) if is_latest else []

    def _is_latest(self, run: Any) -> bool:
        """The engine's rule, for a run that a test has made, and by the test's clock."""
        if run.run_type == "manual" or not run.data_interval_end:
            return True
        following = self.dag.timetable.next_dagrun_info(
            last_automated_data_interval=DataInterval(run.data_interval_start, run.data_interval_end),
            restriction=TimeRestriction(None, None, catchup=True),
        )
        return not following or bool(run.data_interval_end < timezone.utcnow() <= following.data_interval.end)

    def native_form(self) -> dict[str, Any] | None:
        return {"kind": "latest_only"} if runs_as_shipped(self) else None
