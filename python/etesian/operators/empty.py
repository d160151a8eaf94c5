"""A task that does nothing, for joining and grouping."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from etesian.authoring.operator import BaseOperator

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class EmptyOperator(BaseOperator):
    ui_color = "#e8f7e4"
    inherits_from_empty_operator = True

    def execute(self, context: Context) -> Any:
        return None

    def native_form(self) -> dict[str, Any] | None:
        # Airflow never runs a subclass's execute() either, unless the task has a success callback.
        would_run = self.on_success_callback or not self.inherits_from_empty_operator
        if would_run and type(self).execute is not EmptyOperator.execute:
            return None
        return {"kind": "empty"}

    @classmethod
    def _native_form_when_mapped(cls) -> dict[str, Any] | None:
        return {"kind": "empty"} if cls is EmptyOperator else None

    @classmethod
    def _reaches_an_executor(cls) -> bool:
        return cls.execute is not EmptyOperator.execute


DummyOperator = EmptyOperator


class SmoothOperator(BaseOperator):
    ui_color = "#e8f7e4"

    def execute(self, context: Any) -> None:
        self.log.info("All is smooth")
