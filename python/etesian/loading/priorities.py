"""A user's own rule for a task's priority, which the engine takes as a number."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import DagError, Diagnostic, diagnostic
from etesian.states import WeightRule
from etesian.utils.module_loading import import_string

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


class PriorityWeightStrategy:
    def get_weight(self, ti: Any) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define get_weight")


def settle_priorities(dag: DAG) -> Iterator[Diagnostic]:
    """Replaces each strategy by the absolute weight that it gives a new instance."""
    chosen = [task for task in dag.tasks if not WeightRule.is_valid(task.weight_rule)]
    for task in chosen:
        task.priority_weight, task.weight_rule = _weight(task), WeightRule.ABSOLUTE
    if chosen:
        cause = (
            f"the weight_rule of {chosen[0].task_id!r} is asked once, at load, so every run and try has one priority"
        )
        yield diagnostic(chosen[0]._defined_at, cause)


def _weight(task: BaseOperator) -> int:
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance

    rule = task.weight_rule
    try:
        strategy = import_string(rule)() if isinstance(rule, str) else rule
        return int(strategy.get_weight(TaskInstance(task, dag_run=DagRun(task.dag_id))))
    except Exception as error:
        raise DagError(
            f"task {task.task_id!r}: the weight_rule {rule!r} gives no weight without a run: {error}",
            "use downstream, upstream or absolute, or a PriorityWeightStrategy that reads only the task",
            task._defined_at,
        ) from error
