"""Runs `callback` jobs."""

from __future__ import annotations

import contextlib
import inspect
import json
from typing import Any

from etesian.client.channel import Message
from etesian.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowSensorTimeout,
    AirflowTaskTimeout,
    DagNotFound,
)
from etesian.runtime.alerts import callbacks_of
from etesian.runtime.context import Context, set_current_context
from etesian.runtime.dag_run import DagRun
from etesian.runtime.model import commit_what_is_left
from etesian.runtime.task_context import build_run_context
from etesian.runtime.task_instance import TaskInstance
from etesian.worker.attempt import Attempt
from etesian.worker.dag_file import DagFile, NotInFile
from etesian.worker.output import log, log_failure, summary

_TASK_EVENTS = ("success", "failure", "retry", "skipped")


class Callbacks:
    """The callbacks of one event share a context: that of the attempt, if it ran in this process."""

    def __init__(self, file: DagFile, attempt: Attempt | None = None) -> None:
        self._file = file
        self._attempt = attempt
        self._subject = _subject(attempt.ti.job) if attempt else None
        self._context = attempt.ti.get_template_context() if attempt else None

    def run(self, job: Message) -> Message:
        event = job["event"]
        try:
            if event == "listener":
                self._tell_listeners(job)
            elif event in ("sla_miss", "deadline"):
                from etesian.worker import late_callbacks

                if "queued_at" in json.loads(job["details"]):
                    return {"outcome": "success", "due_at": late_callbacks.time_of_deadline(self._file.run(job), job)}
                _finish(late_callbacks.call(self._file.run(job), job))
            else:
                self._call_back(job)
            commit_what_is_left()
        except BaseException as error:
            name = f"on_{event}_callback" if event in _TASK_EVENTS else f"call of {job['name']}"
            log_failure(f"The {name} failed", error)
            return {"outcome": "failed", "error": summary(error), "not_in_file": isinstance(error, NotInFile)}
        return {"outcome": "success", "error": None}

    def _call_back(self, job: Message) -> None:
        context = self._context_for(job)
        if job.get("scope") == "dag":
            owner = self._file.dag(job)
        else:
            assert self._attempt
            owner = self._attempt.ti.task
        callbacks = callbacks_of(owner, job["event"])
        if job["index"] >= len(callbacks):
            raise AirflowException(f"{job['file']} no longer has this on_{job['event']}_callback")
        with set_current_context(context):
            _finish(callbacks[job["index"]](context))

    def _tell_listeners(self, job: Message) -> None:
        from etesian.worker import listeners

        # They are told even of a DAG that Python cannot import, only without its objects.
        run = DagRun.from_row(job["run"])
        with contextlib.suppress(DagNotFound):
            run = self._file.run(job)
        if job["scope"] == "dag":
            listeners.tell_of_run(run, job)
        elif run.dag and run.dag.has_task(job["task_id"]):
            with set_current_context(self._context_for(job)):
                assert self._attempt
                listeners.tell_of_task(self._attempt.ti, job, self._attempt.error)
        else:
            listeners.tell_of_task(TaskInstance.from_row(job, run), job, None)

    def _context_for(self, job: Message) -> Context:
        if self._context is None or self._subject != _subject(job):
            self._context = None
            self._context, self._subject = self._new_context(job), _subject(job)
        if self._attempt:
            self._attempt.ti.take_progress(job)
            self._attempt.ti.job["error"] = job.get("error")
        if job.get("scope") == "dag" or job.get("reason"):
            self._context["reason"] = job.get("reason")
        if job.get("scope") != "dag":
            assert self._attempt
            failed = job["event"] in ("failure", "retry")
            stand_in = _exception_for(job.get("error") or "the task failed") if failed else None
            self._context["exception"] = self._attempt.error or stand_in
        return self._context

    def _new_context(self, job: Message) -> Context:
        dag = self._file.dag(job)
        self._attempt = None
        if job.get("scope") == "dag" and job.get("task_id") not in dag.task_dict:
            return build_run_context(dag, self._file.run(job), job, dag.dialect)
        self._attempt = self._file.attempt(job)
        # Bad params or templates may be the very failure that the callback is to report.
        context = self._attempt.ti.get_template_context(ignore_param_exceptions=True)
        if job.get("scope") != "dag":
            try:
                self._attempt.render()
            except Exception as error:
                log.warning("The callback sees the task's templates unrendered: %s", summary(error))
        return context


def _exception_for(error: str) -> BaseException:
    """Stands in for an exception that was raised in another process, or in none."""
    name, _, message = error.partition(": ")
    known = {kind.__name__: kind for kind in (AirflowFailException, AirflowSensorTimeout, AirflowTaskTimeout)}
    return known[name](message) if name in known else AirflowException(error)


def _subject(job: Message) -> tuple[Any, ...]:
    members = ("dag_id", "task_id", "map_index", "try_number")
    return (job.get("scope") or "task", job["run"]["run_id"], *(job.get(member) for member in members))


def _finish(result: Any) -> None:
    # An `async def` that nobody awaited would count as a notification that was sent.
    if inspect.isawaitable(result):
        import asyncio

        async def wait() -> None:
            await result

        asyncio.run(wait())
