"""The two ends of a deferral: the wait that an attempt ends with, and the call that the next one starts with."""

from __future__ import annotations

import json
from datetime import timedelta
from typing import Any

from etesian.client.channel import Message
from etesian.exceptions import TaskAwaitingInput, TaskDeferralError, TaskDeferred
from etesian.runtime import templating, trigger_values
from etesian.runtime.approvals import Answer, event_of
from etesian.values.triggers import FAIL_METHOD


def wait_after(deferred: TaskDeferred | TaskAwaitingInput, task: Any) -> Message:
    """The *condition* of docs/protocol.md."""
    from etesian.operators.hitl_trigger import HITLTrigger

    if isinstance(deferred, TaskAwaitingInput):
        return _wait_for_answer(deferred, task, deferred.timeout)
    trigger = deferred.trigger
    if type(trigger) is HITLTrigger:
        limits = [limit for limit in (trigger.time_left(), deferred.timeout) if limit is not None]
        return _wait_for_answer(deferred, task, min(limits, default=None))
    if not hasattr(trigger, "serialize"):
        raise TypeError(f"defer() needs a BaseTrigger, not a {type(trigger).__name__}")
    classpath, arguments = trigger.serialize()
    wait = _wait("trigger", deferred.method_name, deferred.kwargs, deferred.timeout)
    wait["deferral"] |= {"classpath": classpath, "arguments": trigger_values.dumps(arguments)}
    return wait


def _wait_for_answer(deferred: TaskDeferred | TaskAwaitingInput, task: Any, timeout: timedelta | None) -> Message:
    wait = _wait("approval", deferred.method_name, deferred.kwargs, timeout)
    return wait | {"subject": str(getattr(task, "subject", task.task_id))}


def wait_at_start(task: Any, context: Any) -> Message | None:
    """The condition of a task that has `start_from_trigger`, and so runs no `execute` first."""
    start = getattr(task, "start_trigger_args", None)
    if start is None or not getattr(task, "start_from_trigger", False):
        return None
    wait = _wait("trigger", start.next_method, start.next_kwargs, start.timeout)
    arguments = dict(start.trigger_kwargs or {})
    # Airflow 3 renders those of the trigger's arguments that are named like a template field of the operator.
    for name in arguments.keys() & set(templating.field_names(task)) if context["ti"].dialect == 3 else ():
        arguments[name] = task.render_template(arguments[name], context)
    wait["deferral"] |= {"classpath": start.trigger_cls, "arguments": trigger_values.dumps(arguments)}
    return wait


def _wait(kind: str, method: str, kwargs: Any, timeout: timedelta | float | None) -> Message:
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    # The engine's instants end long before timedelta.max, which some give for "never".
    if seconds is not None and seconds > timedelta(days=36500).total_seconds():
        seconds = None
    deferral = {"method": method, "kwargs": trigger_values.dumps(kwargs or {}), "timeout": seconds}
    return {"kind": kind, "sensor": {"mode": "deferred"}, "deferral": deferral}


def next_call(resume_text: str) -> tuple[str, dict[str, Any]]:
    """The arguments of `resume_execution`."""
    resume = json.loads(resume_text)
    if "error" in resume:
        return FAIL_METHOD, {"error": resume["error"], "traceback": [resume["detail"]] if "detail" in resume else None}
    if not resume["method"]:
        raise TaskDeferralError("the task deferred with no method_name, so its trigger had to end it")
    event = event_of(Answer.of(resume["approval"])) if "approval" in resume else trigger_values.loads(resume["event"])
    return resume["method"], {**trigger_values.loads(resume["kwargs"]), "event": event}
