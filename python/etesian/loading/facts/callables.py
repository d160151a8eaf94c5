"""What a task's own Python function declares and does."""

from __future__ import annotations

import functools
import inspect
import typing
from types import FunctionType
from typing import TYPE_CHECKING, Any

from etesian.authoring import refusals
from etesian.loading.facts import code_reading
from etesian.loading.facts.refused_uses import names_in
from etesian.loading.facts.sources import argument, is_users, lineage, overrides

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator

_CONTEXT_PARAMETERS = {"ti", "task_instance", "context"}


def of_task(task: BaseOperator) -> dict[str, Any]:
    kind = task.operator_class
    if refusal := getattr(kind, "_refusal", None):
        return {"unsupported": [{"cause": refusal[0], "fix": refusal[1], "is_certain": True}]}
    if refused := refusals.of_running(task):
        return {"unsupported": [{"cause": str(refused), "fix": refused.fix, "is_certain": True}]}
    function = argument(task, "python_callable")
    is_method = function is None
    if is_method:
        function = _own_method(kind)
    if type(function) is not FunctionType:
        return {}
    names = names_in(function.__code__)
    facts: dict[str, Any] = {"may_skip": "AirflowSkipException" in names}
    returns_the_result = not is_method and "PythonOperator" in lineage(kind) and not overrides(kind, "execute")
    if returns_the_result and "return" in function.__annotations__:
        facts["output"] = _output(task, function, names)
    is_branch = "BranchMixIn" in lineage(kind) and (returns_the_result or function.__name__ == "choose_branch")
    if not is_branch and "xcom_pull" not in names:
        return facts
    given = argument(task, "op_kwargs")
    if is_users(function.__globals__) and (code := code_reading.read(function, given if type(given) is dict else {})):
        facts["pulls"] = code.pulls(task.dag_id)
        if is_branch:
            facts.update(code.choices())
    return facts


@functools.cache
def _own_method(kind: type) -> Any:
    """What does the work of an operator that a team wrote itself."""
    methods = (getattr(kind, name, None) for name in ("choose_branch", "poke", "execute"))
    return next((each for each in methods if is_users(getattr(each, "__globals__", {}))), None)


def _output(task: BaseOperator, function: FunctionType, names: set[str]) -> dict[str, Any] | None:
    kind: Any = function.__annotations__["return"]
    if isinstance(kind, str):
        kind = function.__globals__.get(kind)
    if hasattr(kind, "__metadata__"):
        kind = typing.get_args(kind)[0]
    # A decorator's wrapper has the annotation of the function under it, but may return anything.
    if not isinstance(kind, type) or hasattr(function, "__wrapped__"):
        return None
    if hasattr(kind, "__dataclass_fields__") and not kind.__subclasses__():
        keys, others = list(kind.__dataclass_fields__), [name for name in dir(kind) if not name.startswith("_")]
        if hasattr(kind, "__getattr__") or hasattr(kind, "__getitem__") or hasattr(kind, "__post_init__"):
            return None
    elif issubclass(kind, dict) and hasattr(kind, "__total__"):
        keys, others = list(kind.__annotations__), ["items", "keys", "values", "get"]
    else:
        return None
    code = function.__code__
    can_push = code.co_flags & inspect.CO_VARKEYWORDS or "get_current_context" in names
    return {
        "type": kind.__name__,
        "keys": keys,
        "members": [name for name in others if name not in keys],
        "spread": bool(task.multiple_outputs),
        "more_keys": "xcom_push" in names or bool(task._post_execute_hook or task._pre_execute_hook),
        "unsure": bool(can_push) or not _CONTEXT_PARAMETERS.isdisjoint(code.co_varnames),
    }
