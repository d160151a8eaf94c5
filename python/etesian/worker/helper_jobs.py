"""The jobs that belong to no run: `timetable`, `secret` and `listen`."""

from __future__ import annotations

import atexit
import json
import os

from etesian.authoring.errors import Diagnostic, Place, Unsupported
from etesian.client.channel import Message
from etesian.config import plugins
from etesian.loading.import_errors import describe
from etesian.runtime import secrets
from etesian.worker import sources, timetable_job
from etesian.worker.dag_file import DagFile, extend_path


def run(file: DagFile, job: Message) -> Message:
    """`errors` has why there is no answer, and `warnings` what went wrong beside one."""
    extend_path(job)
    try:
        if job["job"] == "timetable":
            return _timetable(file, job)
        return _secret(job) if job["job"] == "secret" else _listen(job)
    except BaseException as error:
        return {"errors": [_fault(error)]}


def _fault(error: BaseException, context: str = "", file: str = "") -> Diagnostic:
    fault = describe(error, Place(file, 0), tuple(sources.user_folders))
    fault["cause"] = context + fault["cause"]
    return fault


def _timetable(file: DagFile, job: Message) -> Message:
    dag = file.dag(job)
    if updates := job.get("updates"):
        from etesian.worker import partition_job

        return {"mapped": partition_job.mapped_updates(dag.timetable, updates)}
    runs = []
    try:
        for one in timetable_job.runs_for(dag, job):
            runs.append(one)
    except Exception as error:
        return {"runs": runs, "warnings": [_fault(error)]}
    return {"runs": runs}


def _secret(job: Message) -> Message:
    plugins.import_own()
    backend = secrets.backend(job["for_task"])
    try:
        if job["kind"] == "variable":
            value = backend.get_variable(key=job["key"])
            return {"value": value if value is None or isinstance(value, str) else json.dumps(value)}
        found = backend.get_connection(conn_id=job["key"])
    except Exception as error:
        return {"warnings": [_fault(error, "the secrets backend failed, and is passed over: ")]}
    names = ("conn_type", "description", "host", "login", "password", "schema", "port", "extra")
    return {"value": {name: getattr(found, name) for name in names} if found else None}


def _listen(job: Message) -> Message:
    listening = any(plugin.listeners for plugin in plugins.plugins())
    faults = [
        _fault(error, f"the plugin {os.path.basename(source)} cannot be imported: ", source)
        for source, error in plugins.failures
    ]
    faults += [
        _fault(Unsupported(f"fastapi_root_middlewares of the plugin {plugin.name!r} is not supported"))
        for plugin in plugins.plugins()
        if getattr(plugin, "fastapi_root_middlewares", None)
    ]
    if not listening:
        return {"hooks": [], "warnings": faults}
    from etesian.worker import listeners

    faults += [_fault(error) for error in listeners.misfits()]
    for hook, subject in job.get("events", ()):
        try:
            listeners.tell_of_service(hook, subject)
        except Exception as error:
            faults.append(_fault(error, f"a listener's {hook} failed: "))
    atexit._run_exitfuncs()
    return {"hooks": listeners.hooks(), "warnings": faults}
