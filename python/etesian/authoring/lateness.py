"""Deadlines and SLAs as a DAG declares them. The engine decides when one is missed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from etesian.authoring.errors import DagError, Diagnostic, diagnostic
from etesian.authoring.timetable_bases import iso
from etesian.config import settings
from etesian.values.fields import as_list

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


class DeadlineReference:
    """What a deadline's interval is added to."""

    DAGRUN_LOGICAL_DATE: ClassVar[DeadlineReference]
    DAGRUN_QUEUED_AT: ClassVar[DeadlineReference]

    def __init__(self, kind: str, at: datetime | None = None) -> None:
        self.kind = kind
        self.at = at

    @classmethod
    def FIXED_DATETIME(cls, datetime: datetime) -> DeadlineReference:
        return cls("fixed", datetime)


DeadlineReference.DAGRUN_LOGICAL_DATE = DeadlineReference("logical_date")
DeadlineReference.DAGRUN_QUEUED_AT = DeadlineReference("queued_at")


class Callback:
    """A function or a notifier's class, or the dotted path of one, with the arguments to call it with."""

    def __init__(self, callback_callable: Callable[..., Any] | str, kwargs: dict[str, Any] | None = None) -> None:
        if not callable(callback_callable) and not (isinstance(callback_callable, str) and "." in callback_callable):
            raise ImportError(f"{callback_callable!r} is neither a function nor the dotted path of one")
        if kwargs and "context" in kwargs:
            raise ValueError("a deadline's callback is given `context`, so its kwargs cannot have that name")
        self.target = callback_callable.strip() if isinstance(callback_callable, str) else callback_callable
        self.kwargs = kwargs

    @property
    def path(self) -> str:
        if isinstance(self.target, str):
            return self.target
        named = self.target if hasattr(self.target, "__qualname__") else type(self.target)
        return f"{named.__module__}.{named.__qualname__}"


class AsyncCallback(Callback):
    pass


class SyncCallback(Callback):
    pass


class DeadlineAlert:
    """Calls back if a run has not succeeded `interval` after its `reference`."""

    def __init__(self, reference: DeadlineReference, interval: timedelta, callback: Callback) -> None:
        kinds = (
            ("reference", reference, DeadlineReference),
            ("interval", interval, timedelta),
            ("callback", callback, Callback),
        )
        for name, value, kind in kinds:
            if not isinstance(value, kind):
                wanted = "an AsyncCallback" if kind is Callback else f"a {kind.__name__}"
                raise ValueError(f"a DeadlineAlert's {name} has to be {wanted}, not {value!r}")
        self.reference = reference
        self.interval = interval
        self.callback = callback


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
    deadlines = [
        {
            "reference": alert.reference.kind,
            "at": iso(alert.reference.at),
            "interval": alert.interval.total_seconds(),
            "callback": alert.callback.path.rpartition(".")[2],
        }
        for alert in as_list(dag.deadline)
    ]
    return {"deadlines": deadlines} if deadlines else {}


def faults(dag: DAG) -> Iterator[DagError]:
    if not all(isinstance(alert, DeadlineAlert) for alert in as_list(dag.deadline)):
        yield DagError(f"deadline has to be a DeadlineAlert or a list of them, not {dag.deadline!r}")
    if not all(map(callable, as_list(dag.sla_miss_callback))):
        yield DagError(f"sla_miss_callback has to be a function or a list of them, not {dag.sla_miss_callback!r}")


def warnings_for(dag: DAG) -> Iterator[Diagnostic]:
    if _is_written_for_3(dag) and (dag.sla_miss_callback or any(task.sla for task in dag.tasks)):
        cause = f"sla has no effect on {dag.dag_id!r}, as in Airflow 3"
        yield diagnostic(dag._defined_at, cause, "give the DAG a deadline=DeadlineAlert(...)")
