"""`ti.run()` and `task.run()`: one task, run in a test's own process, where its mocks and fixtures reach it."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator, Mapping
from typing import Any

from etesian import timezone
from etesian.authoring.errors import Unsupported
from etesian.runtime.alerts import callbacks_of
from etesian.runtime.context import set_current_context
from etesian.runtime.scratch import scratch
from etesian.runtime.task_instance import TaskInstance
from etesian.states import State, TaskInstanceState, TriggerRule
from etesian.worker.attempt import Attempt
from etesian.worker.output import log_failure

_STATES = {"success": State.SUCCESS, "skipped": State.SKIPPED, "reschedule": State.UP_FOR_RESCHEDULE}
_EVENTS = {State.SUCCESS: "success", State.SKIPPED: "skipped", State.UP_FOR_RETRY: "retry", State.FAILED: "failure"}


def run_instance(
    ti: TaskInstance,
    verbose: bool = True,
    ignore_all_deps: bool = False,
    ignore_task_deps: bool = False,
    ignore_ti_state: bool = False,
    mark_success: bool = False,
    test_mode: bool = False,
    **past_and_pool: Any,
) -> None:
    """Raises what the task raised. Neither earlier runs nor pools hold it back."""
    if ti.task.expansion:
        raise Unsupported(f"{ti.task_id!r} is mapped, so run() cannot run it: call dag.test()")
    ti._keep_run_in_scratch()
    if ti.state == State.SUCCESS and not (ignore_ti_state or ignore_all_deps):
        return
    if not (ignore_all_deps or ignore_task_deps):
        if _is_skipped_by_a_parent(ti):
            ti.set_state(State.SKIPPED)
            return
        _require_upstreams(ti)
    scratch.set_xcom(ti, None, None)
    ti.try_number += 1
    ti.state, ti.start_date, ti.end_date = State.RUNNING, timezone.utcnow(), None
    ti.job, ti._context, ti.skipped_task_ids = {"test_mode": test_mode, "in_process": True}, None, []
    scratch.save(ti)
    attempt = Attempt(ti, ti.task.get_template_env())
    scratch.running = ti
    try:
        with leaving_no_trace(os.environ):
            _settle(ti, {"outcome": "success"} if mark_success else attempt.run())
            _call_back(ti, attempt.error)
    finally:
        scratch.running = None
    if attempt.error:
        raise attempt.error


@contextlib.contextmanager
def leaving_no_trace(environment: Mapping[str, str]) -> Iterator[None]:
    """Sets these variables for a while. Then it undoes that, and what etesian changes in a process to run a task."""
    before = dict(os.environ)
    changed = {name: value for name, value in environment.items() if before.get(name) != value}
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGALRM)}
    # pytest-timeout has set it, perhaps.
    alarm_at = time.monotonic() + signal.getitimer(signal.ITIMER_REAL)[0]
    os.environ.update(changed)
    try:
        yield
    finally:
        for name in {*changed, *(name for name in os.environ if name.startswith("AIRFLOW_CTX_"))}:
            if name in before:
                os.environ[name] = before[name]
            else:
                os.environ.pop(name, None)
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)
        if (left := alarm_at - time.monotonic()) > 0:
            signal.setitimer(signal.ITIMER_REAL, left)


def _is_skipped_by_a_parent(ti: TaskInstance) -> bool:
    """Whether a branch or a short circuit that has run has decided against it."""
    deciders = [parent.task_id for parent in ti.task.upstream_list if parent.inherits_from_skipmixin]
    decisions = filter(None, (ti.xcom_pull(task_ids=each, key="skipmixin_key") for each in deciders))
    own = ti.task_id
    return any(own in each.get("skipped", ()) or own not in each.get("followed", [own]) for each in decisions)


def _require_upstreams(ti: TaskInstance) -> None:
    """Trigger rules are the engine's, so only the plainest case is taken for granted."""
    upstreams = ti.task.upstream_task_ids
    succeeded = {other.task_id for other in ti.dag_run.get_task_instances(State.SUCCESS)}
    if upstreams and not (ti.task.trigger_rule == TriggerRule.ALL_SUCCESS and upstreams <= succeeded):
        raise Unsupported(
            f"run() does not judge whether the upstream tasks let {ti.task_id!r} run: "
            "run them first, pass ignore_task_deps=True, or call dag.test()"
        )


def _settle(ti: TaskInstance, result: dict[str, Any]) -> None:
    outcome = result["outcome"]
    if outcome in ("failed", "fatal"):
        may_retry = outcome == "failed" and (result.get("retry_decision") or {}).get("action") != "fail"
        ti.state = State.UP_FOR_RETRY if may_retry and ti.is_eligible_to_retry() else State.FAILED
    else:
        ti.state = _STATES.get(outcome, TaskInstanceState.DEFERRED)
    ti.end_date = timezone.utcnow()
    scratch.save(ti)
    for key, text in result.get("xcoms", ()):
        scratch.set_xcom(ti, key, text)
    for other in ti.dag_run.get_task_instances():
        if other.task_id in result.get("skip", ()):
            other.set_state(State.SKIPPED)


def _call_back(ti: TaskInstance, error: BaseException | None) -> None:
    for callback in callbacks_of(ti.task, _EVENTS[ti.state]) if ti.state in _EVENTS else ():
        context = ti.get_template_context(ignore_param_exceptions=True)
        context["exception"] = error
        try:
            with set_current_context(context):
                callback(context)
        except Exception as failure:
            log_failure("A callback failed", failure)
