"""A child's life: one job, perhaps some callbacks, and an orderly end."""

from __future__ import annotations

import atexit
import json
import os
import sys
import threading
import time
from typing import TYPE_CHECKING, NoReturn

from etesian.client.channel import Channel, ChannelClosed, Message
from etesian.config import plugins
from etesian.config.configuration import conf
from etesian.worker import interpreter, output, preload, relay
from etesian.worker.dag_file import DagFile, NotInFile, extend_path

if TYPE_CHECKING:
    from etesian.worker.attempt import Attempt

# How long a finished task's threads may go on. Airflow's `[core] task_success_overtime` is the same.
_THREAD_GRACE_SECONDS = 20


def serve(channel: Channel) -> NoReturn:
    file = DagFile()
    status = 0
    try:
        while (job := channel.receive())["job"] == "warm":
            ok = _warm(file, job)
            channel.send({"op": "done", "ok": ok})
            if not ok:
                os._exit(0)
            channel = interpreter.fork_on_request(channel.fileno())
        if "outline" in job:
            from etesian.worker.outline import OutlinedFile

            file = OutlinedFile()
        if relay.is_for_caller(job):
            relay.relay_jobs(channel, job)
        else:
            _Child(channel, file).do(job)
    except ChannelClosed:
        pass
    except BaseException as error:
        output.log_failure("The worker failed", error)
        status = 1
    os._exit(status)


def _warm(file: DagFile, job: Message) -> bool:
    preload.everything()
    output.apply_logging_level()
    dags = file.imported(job).dags
    if "hook_lineage_readers" in job.get("listeners", ()):
        # Every attempt and callback would otherwise import OpenLineage, which takes a second.
        plugins.plugins()
    # Threads don't survive a fork.
    if not dags or threading.active_count() > 1:
        return False
    preload.for_dags(file, list(dags.values()))
    output.flush()
    return True


class _Child:
    def __init__(self, channel: Channel, file: DagFile) -> None:
        self._channel = channel
        self._file = file
        self._pid = os.getpid()

    def do(self, job: Message) -> None:
        kind = job["job"]
        # By this the engine finds descendants that have left the session.
        os.environ["ETESIAN_ATTEMPT"] = job.get("marker", "")
        if kind == "load":
            self._done(self._load(job))
            return
        if kind == "survey":
            from etesian.worker.surveying import survey

            self._done(survey(job))
            return
        output.apply_logging_level()
        try:
            if kind == "attempt":
                self._attempt(job)
            elif kind == "callback":
                self._call_back(job, None)
            elif kind == "check_answer":
                from etesian.runtime.approvals import check_answer

                self._done(check_answer(job))
            elif kind in ("timetable", "secret", "listen"):
                from etesian.worker import helper_jobs

                self._done(helper_jobs.run(self._file, job))
            elif kind == "check_conf":
                self._done(check_conf(self._file, job))
            else:
                self._done(self._render(job))
        except ChannelClosed:
            _wind_down()

    def _done(self, answer: Message) -> None:
        # A task that calls os.fork() may come back here in both processes.
        if os.getpid() != self._pid:
            os._exit(0)
        output.flush()
        self._channel.send({"op": "done", **answer})

    def _load(self, job: Message) -> Message:
        from etesian.worker.tracking import Tracker

        extend_path(job)
        for setting in job.get("known_settings", ()):
            conf.learn(*setting)
        tracker = Tracker()
        with tracker.watching(job["file"]):
            imported = self._file.imported(job)
            documents = imported.documents()
        return {
            "dags": documents,
            "errors": imported.errors,
            "warnings": imported.warnings,
            "inputs": {
                "paths": sorted(tracker.paths),
                "environment": sorted(tracker.environment),
                "working_folder": tracker.working_folder,
            },
            "volatile": sorted(tracker.volatile),
        }

    def _attempt(self, job: Message) -> None:
        try:
            attempt = self._file.attempt(job)
        except Exception as error:
            output.log_failure("The task cannot start", error)
            self._done(
                {"outcome": "failed", "error": output.summary(error), "not_in_file": isinstance(error, NotInFile)}
            )
            return
        result = run_attempt(attempt)
        if attempt.error and "ETESIAN_POST_MORTEM" in os.environ:
            from etesian.worker.debugger import post_mortem

            post_mortem(attempt.error)
        if result.get("stay"):
            _join_threads()
            self._done(result)
            self._call_back(self._channel.receive(), attempt)
        else:
            # What threads and exit handlers write must be there before the next task looks for it.
            _wind_down()
            self._done(result)

    def _call_back(self, job: Message, attempt: Attempt | None) -> NoReturn:
        from etesian.worker.callbacks import Callbacks

        callbacks = Callbacks(self._file, attempt)
        while True:
            self._done(result := callbacks.run(job))
            if result.get("not_in_file"):
                # The next try needs a new import.
                os._exit(0)
            job = self._channel.receive()

    def _render(self, job: Message) -> Message:
        from etesian.runtime.templating import field_names

        try:
            attempt = self._file.attempt(job)
            attempt.render()
            task = attempt.ti.task
            return {"fields": [[name, str(getattr(task, name))] for name in field_names(task)]}
        except Exception as error:
            return {"error": output.summary(error)}


def run_attempt(attempt: Attempt) -> Message:
    result = attempt.run()
    if result["outcome"] in ("success", "failed", "fatal") and attempt.ti.task.operator_extra_links:
        from etesian.utils.links import publish_links

        publish_links(attempt.ti)
    return result


def check_conf(file: DagFile, job: Message) -> Message:
    from etesian.values.params import process_params

    try:
        process_params(file.dag(job), None, json.loads(job.get("conf") or "{}"))
    except Exception as error:
        return {"error": str(error)}
    return {"error": None}


def _join_threads() -> None:
    """Waits for the threads that a normal exit would wait for, except idle workers of a pool."""
    end = time.monotonic() + _THREAD_GRACE_SECONDS
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread() and not _belongs_to_pool(thread):
            thread.join(max(0, end - time.monotonic()))
            if thread.is_alive():
                output.log.warning("The thread %s is still running, and ends with the task", thread.name)


def _belongs_to_pool(thread: threading.Thread) -> bool:
    pools = sys.modules.get("concurrent.futures.thread")
    return thread in getattr(pools, "_threads_queues", ()) or type(thread).__module__.startswith("concurrent.futures")


def _wind_down() -> None:
    """What a normal exit does, without its slow teardown of every object."""
    if threading.active_count() > 1:
        # These let the pools of concurrent.futures finish their queues and stop.
        for stop_pools in reversed(threading._threading_atexits):  # type: ignore[attr-defined]
            threading.Thread(target=stop_pools, name="of an executor", daemon=False).start()
        _join_threads()
    atexit._run_exitfuncs()
    output.flush()
