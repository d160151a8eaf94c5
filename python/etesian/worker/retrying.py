"""Asks a task's retry policy about a failure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from etesian.client.channel import Message
from etesian.values.retry_policy import RetryAction
from etesian.worker.output import log, log_failure

if TYPE_CHECKING:
    from etesian.runtime.task_instance import TaskInstance

_LONGEST_REASON = 500


def decision_on(error: BaseException, ti: TaskInstance) -> Message | None:
    """The `retry_decision` of docs/protocol.md. A policy that breaks decides nothing."""
    try:
        context = ti.get_template_context(ignore_param_exceptions=True)
        decision = ti.task.retry_policy.evaluate(
            exception=error, try_number=ti.try_number, max_tries=ti.max_tries, context=context
        )
        action, reason = RetryAction(decision.action).value, str(decision.reason or "")
        delay = None if decision.retry_delay is None else decision.retry_delay.total_seconds()
    except Exception as failure:
        log_failure("The retry policy failed, so the task's own retries apply", failure)
        return None
    if reason:
        log.info("Retry policy decision: %s: %s", action, reason)
    # The engine masks it, which it could not do for a secret that was cut in two.
    one_line = " ".join(reason.encode(errors="replace").decode().replace("\0", " ").splitlines())
    if len(one_line) > _LONGEST_REASON:
        one_line = "see the task's log"
    return {"action": action, "delay": delay, "reason": one_line}
