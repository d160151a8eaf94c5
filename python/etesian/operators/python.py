"""Tasks that call a Python function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from typing import Any

from etesian.exceptions import AirflowException
from etesian.operators.asynchronous import BaseAsyncOperator, is_async_callable
from etesian.operators.branch import BaseBranchOperator, Choice, SkipMixin
from etesian.operators.editions import warn_as_provider
from etesian.runtime.context import Context, get_current_context
from etesian.utils.operator_helpers import context_merge, determine_kwargs


@functools.wraps(get_current_context)
def deprecated_current_context() -> Context:
    warn_as_provider("import get_current_context from airflow.sdk, not from the standard provider")
    return get_current_context()


class PythonOperator(BaseAsyncOperator):
    """The function receives `op_args`, and whatever it names of `op_kwargs` and the context."""

    template_fields: Sequence[str] = ("templates_dict", "op_args", "op_kwargs")
    template_fields_renderers = {"templates_dict": "json", "op_args": "py", "op_kwargs": "py"}
    shallow_copy_attrs: Sequence[str] = ("python_callable", "op_kwargs")
    ui_color = BLUE = "#ffefeb"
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

    @property
    def is_async(self) -> bool:
        return is_async_callable(self.python_callable)

    def execute(self, context: Context) -> Any:
        if self.is_async:
            return BaseAsyncOperator.execute(self, context)
        self._take_arguments(context)
        return self._logged(self.execute_callable())

    async def aexecute(self, context: Context) -> Any:
        self._take_arguments(context)
        return self._logged(await self.aexecute_callable())

    async def aexecute_callable(self) -> Any:
        return await self.python_callable(*self.op_args, **self.op_kwargs)

    def resume_with_input(
        self,
        context: Context,
        event: dict[str, Any],
        key: str,
        options: list[str],
        params: Mapping[str, Any],
        answered: Collection[Any],
    ) -> Any:
        """Checks the answer to the question `key`, and runs the function again with the try's answers at hand."""
        from etesian.operators import answers

        if "error" in event:
            answers.raise_for_error_event(event)
        answers.validate_chosen_options(event["chosen_options"], options)
        answers.validate_params_input(event["params_input"], answers.params_from_serialized(params))
        answer: Any = {name: event[name] for name in answers.InputResponse.__annotations__}
        log = answers.AnswerLog({**dict(answered), key: answer}, latest=key)
        before = answers.answer_log_var.set(log)
        try:
            result = self.execute(context)
        finally:
            answers.answer_log_var.reset(before)
        log.check_latest_read()
        return result

    def _take_arguments(self, context: Context) -> None:
        self._outlet_events = context.get("outlet_events")
        context_merge(context, self.op_kwargs, templates_dict=self.templates_dict)
        self.op_kwargs = self.determine_kwargs(context)

    def _logged(self, result: Any) -> Any:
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
        if not condition and self.downstream_task_ids:
            relatives = self.get_flat_relatives if self.ignore_downstream_trigger_rules else self.get_direct_relatives
            below = sorted(relatives(upstream=False), key=lambda task: task.task_id)
            self.skip(ti=context["ti"], tasks=[task for task in below if not task.is_teardown])
        return condition
