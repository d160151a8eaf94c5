"""Calls the hooks of plugins' listeners. Each gets the arguments that it names, of Airflow 2's or Airflow 3's."""

from __future__ import annotations

import atexit
import functools
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pluggy

from etesian.authoring.errors import Place, Unsupported
from etesian.client import engine
from etesian.client.channel import Message
from etesian.config.plugins import plugins, reads_lineage
from etesian.runtime.dag_run import find_runs
from etesian.runtime.records import read_instant
from etesian.shims.sessions import Session
from etesian.states import DagRunState, TaskInstanceState
from etesian.values.assets import Asset, AssetAlias
from etesian.worker import process_pools
from etesian.worker.output import log_failure

if TYPE_CHECKING:
    from etesian.runtime.asset_events import AssetEvent
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance

_OF_A_TASK = ("previous_state", "task_instance", "session")
_ARGUMENTS = {
    **dict.fromkeys(("on_starting", "before_stopping"), ("component",)),
    **dict.fromkeys((f"on_task_instance_{state}" for state in ("running", "success", "skipped")), _OF_A_TASK),
    "on_task_instance_failed": (*_OF_A_TASK, "error"),
    **dict.fromkeys((f"on_dag_run_{state}" for state in ("running", "success", "failed")), ("dag_run", "msg")),
    **dict.fromkeys(("on_asset_created", "on_asset_changed"), ("asset",)),
    **dict.fromkeys(("on_dataset_created", "on_dataset_changed"), ("dataset",)),
    "on_asset_alias_created": ("asset_alias",),
    **dict.fromkeys(("on_new_dag_import_error", "on_existing_dag_import_error"), ("filename", "stacktrace")),
}


class Job:
    """The `component` that is the service."""

    job_type = "SchedulerJob"


class TaskRunnerMarker:
    """The `component` that is the process of a task, or of a call about one."""


class ListenerManager:
    def __init__(self) -> None:
        self.pm = pluggy.PluginManager("airflow")
        self.hook = self.pm.hook

    @property
    def has_listeners(self) -> bool:
        return bool(self.pm.get_plugins())

    def add_listener(self, listener: object) -> None:
        if not self.pm.is_registered(listener):
            self.pm.register(listener)


@functools.cache
def get_listener_manager() -> ListenerManager:
    manager = ListenerManager()
    for plugin in plugins():
        for listener in plugin.listeners:
            manager.add_listener(listener)
    return manager


def hooks() -> list[str]:
    """Those that the engine is to call. One more name tells it that lineage is read: see src/core/listeners.hpp."""
    found = sorted(vars(get_listener_manager().hook).keys() & _ARGUMENTS.keys())
    return [*found, "hook_lineage_readers"] if reads_lineage() else found


def misfits() -> Iterator[Unsupported]:
    """The hooks that would never be called, or would fail every time."""
    for name, caller in vars(get_listener_manager().hook).items():
        for hook in caller.get_hookimpls():
            code = hook.function.__code__
            place = Place(code.co_filename, code.co_firstlineno)
            if name not in _ARGUMENTS:
                yield Unsupported(f"{name} is not a listener's hook", f"use one of {', '.join(_ARGUMENTS)}", place)
            elif unknown := sorted(set(hook.argnames) - set(_ARGUMENTS[name])):
                fix = f"it may take {', '.join(_ARGUMENTS[name])}"
                yield Unsupported(f"{name} is not given the argument {unknown[0]}", fix, place)


def _tell(hook: str, **arguments: Any) -> None:
    if caller := getattr(get_listener_manager().hook, hook, None):
        caller(**arguments)
        process_pools.wait_for_their_work()


def _tell_or_log(hook: str, **arguments: Any) -> None:
    try:
        _tell(hook, **arguments)
    except Exception as error:
        log_failure(f"A listener's {hook} failed", error)


@functools.cache
def _begin() -> None:
    """A listener may set itself up in `on_starting`, so each process that calls hooks starts with that."""
    component = TaskRunnerMarker()
    _tell_or_log("on_starting", component=component)
    atexit.register(_end, component)


def _end(component: TaskRunnerMarker) -> None:
    # After callbacks the job's channel is closed, so the hook reads settings as a task's subprocess does.
    with engine.answered_by(None):
        _tell_or_log("before_stopping", component=component)


def tell_of_attempt(ti: TaskInstance) -> None:
    """In a task's own process, before its work. A listener's fault is not the task's."""
    _begin()
    if ti.job["tells_start"]:
        before = TaskInstanceState.QUEUED
        _tell_or_log("on_task_instance_running", previous_state=before, task_instance=_as_told(ti), session=Session)


def tell_of_task(ti: TaskInstance, job: Message, error: BaseException | None) -> None:
    _begin()
    before = TaskInstanceState.QUEUED if job["name"] == "on_task_instance_running" else TaskInstanceState.RUNNING
    told = _as_told(ti) if ti.task else ti
    _tell(job["name"], previous_state=before, task_instance=told, session=Session, error=error or job["error"] or None)


def _as_told(ti: TaskInstance) -> object:
    """OpenLineage's provider takes etesian for Airflow 3 in either dialect."""
    return ti.as_running() if reads_lineage() else ti


def tell_of_run(run: DagRun, job: Message) -> None:
    _begin()
    then = json.loads(job["details"])
    run.state, run.end_date = DagRunState(then["state"]), read_instant(then["end_date"])
    if run.dag:
        process_pools.pass_by_reference(run.dag)
    if provider := sys.modules.get("airflow.providers.openlineage.utils.utils"):
        # It would join Airflow's table of asset events, which no session has.
        vars(provider)["_get_eagerly_loaded_dagrun_consumed_asset_events"] = _consumed_events
    _tell(job["name"], dag_run=run, msg="" if then["reason"].startswith("marked_") else then["reason"])


def _consumed_events(dag_id: str, dag_run_id: str) -> list[AssetEvent]:
    return [event for run in find_runs(dag_id, run_ids=[dag_run_id]) for event in run.consumed_asset_events]


def tell_of_service(hook: str, subject: Any) -> None:
    if hook in ("on_starting", "before_stopping"):
        _tell(hook, component=Job())
        return
    _begin()
    if hook == "on_asset_alias_created":
        _tell(hook, asset_alias=AssetAlias(subject))
    elif hook.startswith("on_asset_"):
        asset = Asset(subject["name"], subject["uri"], group=subject["group"], extra=json.loads(subject["extra"]))
        _tell(hook, asset=asset)
        _tell(hook.replace("asset", "dataset"), dataset=asset)
    else:
        _tell(hook, **subject)
