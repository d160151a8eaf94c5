"""Gathers the `facts` of docs/dag-document.md: what the checks need, and only Python can see.

This runs on every load, so each gatherer first asks something cheap, and reads source only if that shows a reason to.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from etesian.loading.facts import callables, callbacks, default_args, refused_uses, relations, start_dates, templates

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

Facts = dict[str, Any]

_OF_DAG = (default_args.of_dag, start_dates.of_dag, templates.of_dag, callbacks.of_dag, refused_uses.of_dag)
_OF_TASK = (
    relations.of_task,
    start_dates.of_task,
    templates.of_task,
    callables.of_task,
    callbacks.of_task,
    refused_uses.of_task,
)


def of_dag(dag: DAG) -> Facts:
    return _gather(_OF_DAG, dag)


def of_task(task: BaseOperator) -> Facts:
    return _gather(_OF_TASK, task)


def _gather(gatherers: tuple[Callable[[Any], Facts], ...], subject: Any) -> Facts:
    facts: Facts = {}
    for gatherer in gatherers:
        try:
            found = gatherer(subject)
        except Exception:  # users' objects can raise at any touch, and a fact that is unknown must not stop a DAG
            continue
        for name, value in found.items():
            # An empty `templates` keeps the engine from reading `native` in its place.
            if value or name == "templates":
                facts[name] = facts[name] + value if name in ("pulls", "unsupported") and name in facts else value
    return facts
