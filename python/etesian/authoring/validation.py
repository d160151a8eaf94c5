"""What keeps a finished DAG from loading, and what it is warned about."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from etesian.authoring import lateness, refusals
from etesian.authoring.errors import DagError, Diagnostic, diagnostic
from etesian.exceptions import ParamValidationError
from etesian.states import TriggerRule

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_LONGEST_TAG = 100
_FAIL_FAST_RULES = (TriggerRule.ALL_SUCCESS, TriggerRule.ALL_DONE_SETUP_SUCCESS)

# Airflow silently ignores these in default_args. We ignore them too, but warn.
_DAG_ARGUMENTS = (
    "catchup",
    "concurrency",
    "dagrun_timeout",
    "max_active_runs",
    "max_active_tasks",
    "schedule",
    "wait_for_previous_run",
)


def validate(dag: DAG) -> None:
    """Raises the first fault, placed at its DAG or task."""
    dag.check_cycle()
    for fault in _dag_faults(dag):
        raise type(fault)(f"DAG {dag.dag_id!r}: {fault}", fault.fix, dag._defined_at)
    for task in dag.tasks:
        for fault in _task_faults(task):
            raise type(fault)(f"task {task.task_id!r}: {fault}", fault.fix, task._defined_at)


def _dag_faults(dag: DAG) -> Iterator[DagError]:
    yield from lateness.faults(dag)
    yield from refusals.of_dag(dag)
    if any(not isinstance(tag, str) or len(tag) > _LONGEST_TAG for tag in dag.tags):
        yield DagError(f"a tag has to be a string of at most {_LONGEST_TAG} characters")
    timetable = dag.timetable
    if (limit := timetable.active_runs_limit) and dag.max_active_runs > limit:
        yield DagError(f"{timetable.summary} requires max_active_runs <= {limit}", f"set max_active_runs={limit}")
    if timetable.can_be_scheduled and dag.has_schedule_argument:
        if dag.catchup and not dag.start_date and not any(task.start_date for task in dag.tasks):
            yield DagError("start_date is required when catchup is on", "give a start_date, or set catchup=False")
        try:
            dag.params.validate()
        except ParamValidationError as error:
            yield DagError(f"a scheduled run would have no valid params. {error}", "give it a valid default")


def _task_faults(task: BaseOperator) -> Iterator[DagError]:
    if task.sla is not None and not isinstance(task.sla, timedelta):
        yield DagError(f"sla has to be a timedelta, not {task.sla!r}")
    yield from refusals.of_task(task)
    if task.expansion and task.trigger_rule == TriggerRule.ALWAYS and any(task.expansion.producers()):
        yield DagError("it is mapped over a task's result, so it cannot have the trigger rule always", "use all_done")
    if task.is_setup and task.is_teardown:
        yield DagError("it cannot be both a setup and a teardown")
    if task.on_failure_fail_dagrun and not task.is_teardown:
        yield DagError("on_failure_fail_dagrun is only for teardowns")
    if task.dag.fail_fast and task.trigger_rule not in _FAIL_FAST_RULES:
        yield DagError(f"a fail_fast DAG cannot have the trigger rule {task.trigger_rule}", "use all_success")
    if task.trigger_rule != TriggerRule.ALL_SUCCESS and not task.is_teardown:
        for setup in (other for other in task.upstream_list if other.is_setup):
            yield DagError(f"it follows the setup {setup.task_id!r}, so its trigger rule has to be all_success")


def warnings_for(dag: DAG) -> Iterator[Diagnostic]:
    yield from lateness.warnings_for(dag)
    for name in (name for name in (*_DAG_ARGUMENTS, "schedule_interval") if name in dag.default_args):
        cause = f"{name} in default_args has no effect on {dag.dag_id!r}"
        yield diagnostic(dag._defined_at, cause, "pass it to DAG() itself", code="unused-default-arg")
