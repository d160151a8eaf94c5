"""Deadlines and SLAs as a DAG declares them. The engine decides when one is missed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from etesian.authoring.errors import DagError, Diagnostic, diagnostic
from etesian.config import settings
from etesian.values.fields import as_list

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


class SlaMiss(NamedTuple):
    dag_id: str
    task_id: str
    execution_date: datetime
    timestamp: datetime
    description: str | None = None
    email_sent: bool = False
    notification_sent: bool = False


def _is_written_for_3(dag: DAG) -> bool:
    return dag.dialect == 3 and dag.inferred_dialect == 3


def sla_of(task: BaseOperator) -> float | None:
    """In seconds, if it is in force."""
    if not task.sla or _is_written_for_3(task.dag) or not settings.flag("core", "check_slas", True):
        return None
    return task.sla.total_seconds()


def sla_callback_names(dag: DAG, name_of: Callable[[Any], str]) -> dict[str, list[str]]:
    names = [name_of(callback) for callback in as_list(dag.sla_miss_callback)]
    return {"sla_miss": names} if names else {}


def deadline_members(dag: DAG) -> dict[str, Any]:
    return {"deadlines": [alert.form() for alert in as_list(dag.deadline)]} if dag.deadline else {}


def faults(dag: DAG) -> Iterator[DagError]:
    if dag.deadline:
        from etesian.authoring import deadlines

        yield from deadlines.faults(dag.deadline)
    if not all(map(callable, as_list(dag.sla_miss_callback))):
        yield DagError(f"sla_miss_callback has to be a function or a list of them, not {dag.sla_miss_callback!r}")


def warnings_for(dag: DAG) -> Iterator[Diagnostic]:
    if _is_written_for_3(dag) and (dag.sla_miss_callback or any(task.sla for task in dag.tasks)):
        cause = f"sla has no effect on {dag.dag_id!r}, as in Airflow 3"
        yield diagnostic(dag._defined_at, cause, "give the DAG a deadline=DeadlineAlert(...)")
