"""Tells etesian's `skip_if=` from an argument or attribute of that name, which any operator may have in Airflow."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from etesian.authoring.arguments import converted
from etesian.authoring.defaults import foreign_argument_names
from etesian.utils.types import NOTSET

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

SkipTest = Callable[..., Any] | str | None


def of_task(task: BaseOperator) -> SkipTest:
    """A default that some task of the DAG takes for itself was written for that task, and skips none."""
    if task._given_skip_test is not NOTSET:
        return checked(task._given_skip_test, task.task_id)
    if task._default_skip_test is None or (_is_taken_in(task._dag) if task._dag else _takes_the_name(task)):
        return None
    return checked(task._default_skip_test, task.task_id)


def checked(test: Any, task_id: str) -> SkipTest:
    result: SkipTest = converted(_condition, "skip_if", test, task_id)
    return result


def _condition(value: Any) -> Any:
    if value is None or isinstance(value, str) or callable(value):
        return value
    raise TypeError(f"has to be a function or a shell command, not {value!r}")


def _is_taken_in(dag: DAG) -> bool:
    """Each task asks, so the answer is kept until the DAG's tasks change."""
    if dag._skip_if_verdict[0] != len(dag.task_dict):
        dag._skip_if_verdict = len(dag.task_dict), any(map(_takes_the_name, dag.tasks))
    return dag._skip_if_verdict[1]


def _takes_the_name(task: BaseOperator) -> bool:
    if "skip_if" in foreign_argument_names(task.operator_class):
        return True
    function = task.operator_class._passes_defaults_to_function and getattr(task, "python_callable", None)
    return callable(function) and "skip_if" in inspect.signature(function).parameters
