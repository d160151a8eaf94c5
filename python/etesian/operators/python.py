"""Tasks that call a Python function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etesian.authoring.operator import BaseOperator
from etesian.exceptions import AirflowException
from etesian.operators.branch import BaseBranchOperator, Choice, SkipMixin
from etesian.utils.operator_helpers import context_merge, determine_kwargs

if TYPE_CHECKING:
    from etesian.runtime.context import Context


class PythonOperator(BaseOperator):
    """The function receives `op_args`, and whatever it names of `op_kwargs` and the context."""

    template_fields: Sequence[str] = ("templates_dict", "op_args", "op_kwargs")
    template_fields_renderers = {"templates_dict": "json", "op_args": "py", "op_kwargs": "py"}
    shallow_copy_attrs: Sequence[str] = ("python_callable", "op_kwargs")
    ui_color = "#ffefeb"
    _outlet_events: Any = None

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        templates_exts: Sequence[str] | None = None,
        show_return_value_in_logs: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not callable(python_callable):
            raise AirflowException(
                f"python_callable of task {self.task_id!r} must be a function, not {python_callable!r}: "
                "pass the function itself, without calling it"
            )
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        self.templates_dict = templates_dict
        self.show_return_value_in_logs = show_return_value_in_logs
        if templates_exts:
            self.template_ext = templates_exts

    def execute(self, context: Context) -> Any:
        self._outlet_events = context.get("outlet_events")
        context_merge(context, self.op_kwargs, templates_dict=self.templates_dict)
        self.op_kwargs = self.determine_kwargs(context)
        result = self.execute_callable()
        if self.show_return_value_in_logs:
            self.log.info("Done. Returned value was: %s", result)
        else:
            self.log.info("Done.")
        return result

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return determine_kwargs(self.python_callable, self.op_args, context)

    def execute_callable(self) -> Any:
        result = self.python_callable(*self.op_args, **self.op_kwargs)
        if inspect.iscoroutine(result):
            import asyncio

            return asyncio.run(result)
        return self._exhaust(result) if inspect.isgeneratorfunction(self.python_callable) else result

    def _exhaust(self, generator: Generator[Any, None, Any]) -> Any:
        from etesian.runtime.asset_events import OutletEventAccessors

        events = self._outlet_events
        return (OutletEventAccessors(self.outlets) if events is None else events).collect(generator)


class BranchPythonOperator(BaseBranchOperator, PythonOperator):
    """Follows the task or tasks whose ids the function returns."""

    def choose_branch(self, context: Context) -> Choice:
        choice: Choice = PythonOperator.execute(self, context)
        return choice


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """Skips everything downstream, teardowns apart, if the function's result is false.

    With `ignore_downstream_trigger_rules=False` it skips the direct children, and trigger rules decide the rest.
    """

    inherits_from_skipmixin = True

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules

    def execute(self, context: Context) -> Any:
        condition = super().execute(context)
        if not condition:
            relatives = self.get_flat_relatives if self.ignore_downstream_trigger_rules else self.get_direct_relatives
            below = sorted(relatives(upstream=False), key=lambda task: task.task_id)
            self.skip(ti=context["ti"], tasks=[task for task in below if not task.is_teardown])
        return condition
