"""Runs the callbacks for a missed SLA or deadline."""

from __future__ import annotations

import html
import inspect
import json
from datetime import timedelta
from typing import Any

from etesian import timezone
from etesian.authoring import deadlines
from etesian.authoring.lateness import SlaMiss
from etesian.client.channel import Message
from etesian.exceptions import AirflowException
from etesian.runtime.dag_run import DagRun, find_runs
from etesian.runtime.email import get_email_address_list, send_email
from etesian.runtime.records import read_instant, write_instant
from etesian.shims.sessions import create_session
from etesian.utils.module_loading import import_string
from etesian.values.fields import as_list
from etesian.worker.output import log


def call(run: DagRun, job: Message) -> Any:
    """Returns what the callback did, which may be awaitable."""
    details = json.loads(job["details"])
    if job["event"] == "deadline":
        return _call_for_deadline(run, job, details)
    misses = [
        SlaMiss(run.dag_id, task_id, _date_of(run), read_instant(details["due_at"])) for task_id in details["task_ids"]
    ]
    blocking = [ti for ti in run.get_task_instances() if ti.task and ti.state != "success"]
    late_list, blocking_list = (_listed(run, each) for each in (misses, blocking))
    if job["name"] == "email_on_sla_miss":
        return _mail(run, details["task_ids"], late_list, blocking_list)
    return _nth(run.dag.sla_miss_callback, job)(run.dag, late_list, blocking_list, misses, blocking)


def time_of_deadline(run: DagRun, job: Message) -> str | None:
    """For a deadline that the engine cannot work out. None if this run has none."""
    alert = _nth(run.dag.deadline, job)
    start = _start_of(alert.reference, run, read_instant(json.loads(job["details"])["queued_at"]))
    if start is None:
        log.info("%s gives no time, so this run has no such deadline", alert.reference.reference_name)
        return None
    interval = alert.interval.read() if isinstance(alert.interval, deadlines.VariableInterval) else alert.interval
    due_at = write_instant(timezone.convert_to_utc(start) + interval)
    log.info("The deadline is at %s", due_at)
    return due_at


def _start_of(reference: Any, run: DagRun, queued_at: Any) -> Any:
    if hasattr(reference, "_evaluate_with"):
        known = {"dag_id": run.dag_id, "run_id": run.run_id}
        arguments = {name: known[name] for name in getattr(reference, "required_kwargs", ())}
        with create_session() as session:
            return reference._evaluate_with(session=session, **arguments)
    if isinstance(reference, deadlines.AverageRuntimeDeadline):
        past = find_runs(run.dag_id, states=["success"], limit=reference.max_runs + 1)
        lengths = [each.duration for each in past if each.run_id != run.run_id and each.duration is not None]
        del lengths[reference.max_runs :]
        is_enough = len(lengths) >= (reference.min_runs or 1)
        return queued_at + timedelta(seconds=sum(lengths) / len(lengths)) if is_enough else None
    if isinstance(reference, deadlines.FixedDatetimeDeadline):
        return reference._datetime
    return _date_of(run) if isinstance(reference, deadlines.DagRunLogicalDateDeadline) else queued_at


def _date_of(run: DagRun) -> Any:
    return run.logical_date or run.run_after


def _nth(declared: Any, job: Message) -> Any:
    if job["index"] >= len(as_list(declared)):
        raise AirflowException(f"{job['file']} no longer has the callback {job['name']}")
    return as_list(declared)[job["index"]]


def _listed(run: DagRun, tasks: list[Any]) -> str:
    return "\n".join(f"{task.task_id} on {_date_of(run).isoformat()}" for task in tasks)


def _mail(run: DagRun, task_ids: list[str], late_list: str, blocking_list: str) -> None:
    tasks = [task for task in run.dag.tasks if task.task_id in task_ids and task.email]
    addresses = sorted({address for task in tasks for address in get_email_address_list(task.email)})
    body = (
        f"These tasks of run {html.escape(run.run_id)} have missed their SLAs:<pre>{html.escape(late_list)}</pre>"
        f"These have not succeeded:<pre>{html.escape(blocking_list)}</pre>"
    )
    send_email(addresses, f"[airflow] SLA miss on DAG={run.dag_id}", body)


def _call_for_deadline(run: DagRun, job: Message, details: Message) -> Any:
    callback = _nth(run.dag.deadline, job).callback
    function = callback.function or import_string(callback.path)
    # As in Airflow, the run is a dict with the members that the REST API gives it.
    row = job["run"]
    shared = ("dag_id", "logical_date", "start_date", "end_date", "data_interval_start", "data_interval_end")
    dag_run = {name: row[name] for name in (*shared, "run_after", "run_type", "state")}
    dag_run["triggering_user_name"] = run.triggering_user_name
    dag_run |= {"dag_run_id": run.run_id, "queued_at": row["created_at"], "conf": run.conf}
    dag_run["dag_display_name"] = run.dag.dag_display_name
    deadline = {"id": f"{run.dag_id}/{run.run_id}/{job['index']}", "deadline_time": read_instant(details["due_at"])}
    arguments = dict(callback.kwargs or {})
    parameters = inspect.signature(function).parameters.values()
    if any(each.name == "context" or each.kind is each.VAR_KEYWORD for each in parameters):
        arguments["context"] = {"dag_run": dag_run, "deadline": deadline}
    return function(**arguments)
