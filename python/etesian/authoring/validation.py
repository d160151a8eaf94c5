"""What keeps a finished DAG from loading, and what it is warned about.

Airflow raises some of these faults at the line that makes them. So do we, in a test or a script. A load waits for the
finished DAG instead, so that the file's other DAGs still load.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from etesian.authoring import lateness, refusals
from etesian.authoring.errors import BadValue, DagError, Diagnostic, diagnostic
from etesian.authoring.scope import DagContext
from etesian.client import engine
from etesian.exceptions import FailFastDagInvalidTriggerRule, ParamValidationError, RemovedInAirflow4Warning
from etesian.states import TriggerRule
from etesian.values.fields import template_values

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_LONGEST_TAG = 100
_FAIL_FAST_RULES = (TriggerRule.ALL_SUCCESS, TriggerRule.ALL_DONE_SETUP_SUCCESS)
# How a mapped group's parameter and the result of `map`, `zip` or `concat` print.
_PLACEHOLDER = re.compile(r"MappedArgument\('\w+'\)|(?:map|zip|concat)\(XComArg\(<")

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
    check_tasks(dag, _task_faults)


def check_tasks(dag: DAG, faults_of: Callable[[BaseOperator], Iterator[DagError]]) -> None:
    for task in dag.tasks:
        for fault in faults_of(task):
            raise type(fault)(f"task {task.task_id!r}: {fault}", fault.fix, task._defined_at)


def _is_by_hand() -> bool:
    return not DagContext.importing and not engine.in_job()


def check_new_dag(dag: DAG) -> None:
    if not _is_by_hand():
        return
    # Airflow 1.10 lets the tasks, which are still to come, give the start date.
    for fault in _argument_faults(dag, may_get_start_date=lambda: dag.dialect == 2):
        raise BadValue(f"DAG {dag.dag_id!r}: {fault}", fault.fix)
    if dag.owner_links and dag.dialect == 3:
        check_owner_links(dag)
    if dag.access_control is not None and dag.dialect == 3:
        warnings.warn(
            "access_control rests on airflow.security.permissions, which is deprecated",
            RemovedInAirflow4Warning,
            stacklevel=3,
        )


def check_owner_links(dag: DAG) -> None:
    """A load doesn't check them, since nothing here shows them."""
    for owner, link in dag.owner_links.items():
        parts = urlsplit(link)
        if not (parts.path if parts.scheme == "mailto" else parts.scheme and parts.netloc):
            raise BadValue(f"DAG {dag.dag_id!r}: the link of the owner {owner!r} is no URL or mailto: {link!r}")


def check_new_role(task: BaseOperator, role: str) -> None:
    """Before `is_setup`, `is_teardown` or `on_failure_fail_dagrun` is made true."""
    roles = {"is_setup": task.is_setup, "is_teardown": task.is_teardown, "on_failure_fail_dagrun": False, role: True}
    for fault in _role_faults(**roles) if _is_by_hand() else ():
        raise BadValue(f"task {task.task_id!r}: {fault}")


def check_new_task_of_fail_fast(task: BaseOperator) -> None:
    if task.trigger_rule not in _FAIL_FAST_RULES and _is_by_hand():
        raise FailFastDagInvalidTriggerRule(f"a fail_fast DAG cannot have the trigger rule {task.trigger_rule}")


def _dag_faults(dag: DAG) -> Iterator[DagError]:
    yield from lateness.faults(dag)
    yield from refusals.of_dag(dag)
    yield from _argument_faults(dag, may_get_start_date=lambda: any(task.start_date for task in dag.tasks))


def _argument_faults(dag: DAG, may_get_start_date: Callable[[], bool]) -> Iterator[DagError]:
    if any(not isinstance(tag, str) or len(tag) > _LONGEST_TAG for tag in dag.tags):
        yield BadValue(f"a tag has to be a string of at most {_LONGEST_TAG} characters")
    if not dag.has_schedule_argument or dag.schedule is None:
        return
    timetable = dag.timetable
    if (limit := timetable.active_runs_limit) and dag.max_active_runs > limit:
        yield BadValue(f"{timetable.summary} requires max_active_runs <= {limit}", f"set max_active_runs={limit}")
    if timetable.can_be_scheduled:
        if not dag.start_date and dag.catchup and not may_get_start_date():
            yield BadValue("start_date is required when catchup is on", "give a start_date, or set catchup=False")
        try:
            dag.params.validate()
        except ParamValidationError as error:
            yield BadValue(f"a scheduled run would have no valid params. {error}", "give it a valid default")


def _task_faults(task: BaseOperator) -> Iterator[DagError]:
    if task.sla is not None and not isinstance(task.sla, timedelta):
        yield BadValue(f"sla has to be a timedelta, not {task.sla!r}")
    yield from refusals.of_task(task)
    if task.expansion and task.trigger_rule == TriggerRule.ALWAYS and any(task.expansion.producers()):
        yield BadValue("it is mapped over a task's result, so it cannot have the trigger rule always", "use all_done")
    yield from _role_faults(task.is_setup, task.is_teardown, task.on_failure_fail_dagrun)
    if task.dag.fail_fast and task.trigger_rule not in _FAIL_FAST_RULES:
        yield BadValue(f"a fail_fast DAG cannot have the trigger rule {task.trigger_rule}", "use all_success")
    yield from setup_faults(task)


def _role_faults(is_setup: bool, is_teardown: bool, on_failure_fail_dagrun: bool) -> Iterator[DagError]:
    if is_setup and is_teardown:
        yield BadValue("it cannot be both a setup and a teardown")
    if on_failure_fail_dagrun and not is_teardown:
        yield BadValue("on_failure_fail_dagrun is only for teardowns")


def setup_faults(task: BaseOperator) -> Iterator[DagError]:
    if task.trigger_rule != TriggerRule.ALL_SUCCESS and not task.is_teardown:
        for setup in (other for other in task.upstream_list if other.is_setup):
            yield BadValue(f"it follows the setup {setup.task_id!r}, so its trigger rule has to be all_success")


def warnings_for(dag: DAG) -> Iterator[Diagnostic]:
    yield from lateness.warnings_for(dag)
    for name in (name for name in (*_DAG_ARGUMENTS, "schedule_interval") if name in dag.default_args):
        cause = f"{name} in default_args has no effect on {dag.dag_id!r}"
        yield diagnostic(dag._defined_at, cause, "pass it to DAG() itself", code="unused-default-arg")
    for task in dag.tasks:
        if any(isinstance(value, str) and _PLACEHOLDER.search(value) for value in template_values(task)):
            cause = f"task {task.task_id!r} has a string that was built from a value which is known only when it runs"
            fix = "pass the value to the task as an argument, and build the string there"
            yield diagnostic(task._defined_at, cause, fix, code="unsupported-feature")
