"""The cluster policy `task_instance_mutation_hook`, which is asked at load since the engine places instances alone."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import Diagnostic, Unsupported, diagnostic
from etesian.authoring.refusals import executor_in_use

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator

_CHANGEABLE = ("pool", "pool_slots", "priority_weight", "queue", "executor_config")
_FIX = "let it depend only on the task, or set the same attributes in task_policy"


class _Instance:
    """What is known of an instance before there is a run."""

    def __init__(self, task: BaseOperator, try_number: int) -> None:
        known = {name: getattr(task, name) for name in (*_CHANGEABLE, "dag_id", "task_id", "operator_name")}
        known["executor_config"] = dict(task.executor_config)
        vars(self).update(known, task=task, operator=task.task_type, try_number=try_number, max_tries=task.retries)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"task_instance_mutation_hook cannot read {name}: it is called when the DAG loads", _FIX)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _CHANGEABLE:
            raise Unsupported(f"task_instance_mutation_hook cannot set {name}, only {', '.join(_CHANGEABLE)}")
        vars(self)[name] = value


class _Run:
    """Stands for the run that Airflow 3.3 passes too. With None, the hook would pass over its rules for runs."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(
            f"task_instance_mutation_hook cannot read dag_run.{name}: it is called when the DAG loads", _FIX
        )


def mutate(hook: Callable[..., object], task: BaseOperator) -> Iterator[Diagnostic]:
    """Gives the task what the hook gives its first try."""
    first, *later = (_Instance(task, number) for number in range(1, min(task.retries, 100) + 2))
    run = {"dag_run": _Run()} if "dag_run" in inspect.signature(hook).parameters else {}
    for instance in (first, *later):
        hook(instance, **run)
    for name in _CHANGEABLE:
        if any(getattr(instance, name) != getattr(first, name) for instance in later):
            cause = f"task_instance_mutation_hook gives the retries of {task.task_id!r} another {name}"
            # A priority only orders ready tasks, and without workers a queue chooses nothing.
            if name != "priority_weight" and (name != "queue" or executor_in_use() == "CeleryExecutor"):
                raise Unsupported(f"{cause}, which is not supported", _FIX, task._defined_at)
            yield diagnostic(task._defined_at, f"{cause}, but they keep the first try's")
        if getattr(first, name) != getattr(task, name):
            setattr(task, name, getattr(first, name))
            # The hook sets the final weight, so other tasks' weights must not be added to it again.
            task.weight_rule = "absolute" if name == "priority_weight" else task.weight_rule
