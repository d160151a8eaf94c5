"""A task that lets only the newest scheduled run through."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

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
        return sorted(self.downstream_task_ids) if engine.request("run.is_latest") else []

    def native_form(self) -> dict[str, Any] | None:
        return {"kind": "latest_only"} if runs_as_shipped(self) else None
