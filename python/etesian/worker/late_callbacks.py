"""Runs the callbacks for a missed SLA or deadline."""

from __future__ import annotations

import html
import inspect
import json
from typing import Any

from etesian.authoring.lateness import SlaMiss
from etesian.client.channel import Message
from etesian.exceptions import AirflowException
from etesian.runtime.dag_run import DagRun
from etesian.runtime.email import get_email_address_list, send_email
from etesian.runtime.records import read_instant
from etesian.utils.module_loading import import_string
from etesian.values.fields import as_list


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
    function = import_string(callback.target) if isinstance(callback.target, str) else callback.target
    # As in Airflow, the run is a dict with the members that the REST API gives it.
    row = job["run"]
    shared = ("dag_id", "logical_date", "start_date", "end_date", "data_interval_start", "data_interval_end")
    dag_run = {name: row[name] for name in (*shared, "run_after", "run_type", "state")}
    dag_run |= {"dag_run_id": run.run_id, "queued_at": row["created_at"], "conf": run.conf}
    dag_run["dag_display_name"] = run.dag.dag_display_name
    deadline = {"id": f"{run.dag_id}/{run.run_id}/{job['index']}", "deadline_time": read_instant(details["due_at"])}
    arguments = dict(callback.kwargs or {})
    parameters = inspect.signature(function).parameters.values()
    if any(each.name == "context" or each.kind is each.VAR_KEYWORD for each in parameters):
        arguments["context"] = {"dag_run": dag_run, "deadline": deadline}
    return function(**arguments)
