"""Callbacks that cannot be called with the context."""

from __future__ import annotations

import inspect
from types import FunctionType
from typing import TYPE_CHECKING, Any

from etesian.values.fields import as_list

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_OF_DAGS = ("on_success_callback", "on_failure_callback")
_OF_TASKS = (*_OF_DAGS, "on_execute_callback", "on_retry_callback", "on_skipped_callback")


def of_dag(dag: DAG) -> dict[str, Any]:
    return _bad_callbacks(dag, _OF_DAGS)


def of_task(task: BaseOperator) -> dict[str, Any]:
    return _bad_callbacks(task, _OF_TASKS)


def _bad_callbacks(owner: Any, arguments: tuple[str, ...]) -> dict[str, Any]:
    bad = [
        {"argument": argument, "name": _name_of(callback), "signature": signature}
        for argument in arguments
        if (given := getattr(owner, argument))
        for callback in as_list(given)
        if (signature := _refusing_signature(callback))
    ]
    return {"bad_callbacks": bad}


def _name_of(callback: Any) -> str:
    function = getattr(callback, "func", callback)
    return str(getattr(function, "__name__", type(function).__name__))


def _refusing_signature(callback: Any) -> str | None:
    if type(callback) is FunctionType and (callback.__code__.co_argcount, callback.__code__.co_kwonlyargcount) == (
        1,
        0,
    ):
        return None
    try:
        # A decorator's wrapper may supply what the function under it needs.
        signature = inspect.signature(callback, follow_wrapped=False)
    except (TypeError, ValueError):
        return None
    try:
        signature.bind({})
    except TypeError:
        # Defaults are left out, since they may be secrets.
        bare = [
            each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
            for each in signature.parameters.values()
        ]
        return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")
    return None
