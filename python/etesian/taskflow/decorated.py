"""The operators behind `@task` and its forms."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from etesian.authoring.defaults import BaseOperatorMeta
from etesian.authoring.operator import BaseOperator
from etesian.authoring.scope import DagContext, TaskGroupContext
from etesian.authoring.signs import caller_is_for_airflow_3
from etesian.authoring.source_signs import REMOVED_CONTEXT_KEYS
from etesian.operators.bash import BashOperator
from etesian.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from etesian.sensors.python import PythonSensor
from etesian.utils.operator_helpers import context_merge, determine_kwargs
from etesian.utils.python_script import source_of
from etesian.utils.types import SET_DURING_EXECUTION
from etesian.values.assets import Asset

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.task_group import TaskGroup

# A call may leave out the parameters with these names.
_CONTEXT_NAMES = """
    conn dag dag_run data_interval_end data_interval_start ds ds_nodash exception expanded_ti_count inlet_events
    inlets logical_date macros map_index_template outlet_events outlets params prev_data_interval_end_success
    prev_data_interval_start_success prev_end_date_success prev_start_date_success reason run_id task task_instance
    task_instance_key_str templates_dict test_mode ti try_number ts ts_nodash ts_nodash_with_tz var
"""
# In Airflow 2 these are ordinary names, which may have any default.
_NEW_IN_3 = frozenset(
    {
        "asset_state_store",
        "task_state_store",
        "partition_date",
        "partition_key",
        "task_reschedule_count",
        "triggering_asset_events",
    }
)
KNOWN_CONTEXT_KEYS = _NEW_IN_3.union(_CONTEXT_NAMES.split())
_CONTEXT_KEYS = KNOWN_CONTEXT_KEYS | REMOVED_CONTEXT_KEYS


def get_unique_task_id(task_id: str, dag: DAG | None = None, task_group: TaskGroup | None = None) -> str:
    """A function called twice makes `name` and `name__1`."""
    dag = dag or DagContext.get_current()
    group = task_group or TaskGroupContext.get_current(dag)
    return group.dag.unused_id(task_id, group) if group else task_id


class DecoratedOperator(BaseOperator):
    """Comes before the operator that does the work in a class's bases, and passes it `kwargs_to_upstream`."""

    template_fields: Sequence[str] = ("op_args", "op_kwargs")
    shallow_copy_attrs: Sequence[str] = ("python_callable",)
    _passes_defaults_to_function = True

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        task_id: str,
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        op_args = op_args or []
        op_kwargs = _checked_call(python_callable, op_args, op_kwargs or {}, kwargs["default_args"], kwargs.get("dag"))
        task_id = get_unique_task_id(task_id, kwargs.get("dag"), kwargs.get("task_group"))
        super().__init__(task_id=task_id, **(kwargs_to_upstream or {}), **kwargs)
        self.python_callable = python_callable
        self.op_args: Collection[Any] = op_args
        self.op_kwargs: Mapping[str, Any] = op_kwargs

    def execute(self, context: Any) -> Any:
        """As in Airflow, an asset that the function takes is an inlet, and one that it returns an outlet."""
        self.add_inlets(each for each in (*self.op_args, *self.op_kwargs.values()) if isinstance(each, Asset))
        result = super().execute(context)
        self.add_outlets(each for each in (result if isinstance(result, list) else [result]) if isinstance(each, Asset))
        return result

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        """The operator that does the work may choose otherwise."""
        if inherited := getattr(super(), "determine_kwargs", None):
            return cast(Mapping[str, Any], inherited(context))
        return determine_kwargs(self.python_callable, self.op_args, context)

    def get_python_source(self) -> str:
        return source_of(self.python_callable)


def _checked_call(
    function: Callable[..., Any],
    args: Collection[Any],
    kwargs: Mapping[str, Any],
    defaults: Mapping[str, Any],
    dag: DAG | None,
) -> dict[str, Any]:
    """Fails at import as the call would fail in the task. Returns `kwargs` with what default_args adds."""
    signature = inspect.signature(function)
    name = getattr(function, "__name__", "the function")
    try:
        given = signature.bind_partial(*args, **kwargs).arguments
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None
    completed = dict(kwargs)
    for each in signature.parameters.values():
        if each.name in given or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        if each.name in defaults:
            completed[each.name] = defaults[each.name]
        elif each.name not in _CONTEXT_KEYS:
            if each.default is each.empty:
                raise TypeError(f"{name}(): missing a required argument: {each.name!r}")
        elif each.default is not each.empty and each.default is not None and each.name not in REMOVED_CONTEXT_KEYS:
            if each.name in _NEW_IN_3 and not (dag.dialect == 3 if dag else caller_is_for_airflow_3()):
                continue
            raise ValueError(f"{name}(): the context fills {each.name!r}, so it can't have a default other than None")
    return completed


class _PythonDecoratedOperator(DecoratedOperator, PythonOperator):
    template_fields: Sequence[str] = PythonOperator.template_fields
    custom_operator_name = "@task"

    def __init__(self, *, python_callable: Callable[..., Any], **kwargs: Any) -> None:
        passed_on = {"python_callable": python_callable}
        super().__init__(python_callable=python_callable, kwargs_to_upstream=passed_on, **kwargs)


class _BranchPythonDecoratedOperator(_PythonDecoratedOperator, BranchPythonOperator):
    custom_operator_name = "@task.branch"


class _ShortCircuitDecoratedOperator(_PythonDecoratedOperator, ShortCircuitOperator):
    custom_operator_name = "@task.short_circuit"


class DecoratedSensorOperator(DecoratedOperator, PythonSensor):
    custom_operator_name = "@task.sensor"

    def __init__(self, *, python_callable: Callable[..., Any], **kwargs: Any) -> None:
        passed_on = {"python_callable": python_callable}
        super().__init__(python_callable=python_callable, kwargs_to_upstream=passed_on, **kwargs)


class _BashDecoratedOperator(DecoratedOperator, BashOperator):
    """Runs the command that the function returns."""

    template_fields: Sequence[str] = (*DecoratedOperator.template_fields, *BashOperator.template_fields)
    custom_operator_name = "@task.bash"
    overwrite_rtif_after_execution = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(bash_command=SET_DURING_EXECUTION, **kwargs)

    def execute(self, context: Any) -> Any:
        context_merge(context, self.op_kwargs)
        command = self.python_callable(*self.op_args, **determine_kwargs(self.python_callable, self.op_args, context))
        if not isinstance(command, str) or not command.strip():
            raise TypeError(f"a @task.bash function has to return a command, not {command!r}")
        self._unrendered_bash_command = command
        self.bash_command = self.render_template(command, context)
        return super().execute(context)


@functools.cache
def virtualenv_class(form: str) -> type[BaseOperator]:
    """The operator of `@task.virtualenv` and its like, made on demand since few files need them."""
    from etesian.operators import virtualenv

    base: Any = {
        "virtualenv": virtualenv.PythonVirtualenvOperator,
        "external_python": virtualenv.ExternalPythonOperator,
        "branch_virtualenv": virtualenv.BranchPythonVirtualenvOperator,
        "branch_external_python": virtualenv.BranchExternalPythonOperator,
    }[form]
    stem = "PythonExternal" if form == "external_python" else base.__name__.removesuffix("Operator")
    name = f"_{stem}DecoratedOperator"
    members = {"template_fields": base.template_fields, "custom_operator_name": f"@task.{form}", "__module__": __name__}
    return cast(type[BaseOperator], BaseOperatorMeta(name, (_PythonDecoratedOperator, base), members))
