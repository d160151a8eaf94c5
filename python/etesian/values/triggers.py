"""Triggers: what a deferred operator waits for."""

from __future__ import annotations

import abc
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NoReturn

from etesian.exceptions import TaskDeferralError, TaskDeferralTimeout
from etesian.states import TaskInstanceState
from etesian.utils.logging_mixin import LoggingMixin

# Stands for the next method of a task whose trigger has failed or timed out.
FAIL_METHOD = "__fail__"


@dataclass
class StartTriggerArgs:
    trigger_cls: str
    next_method: str
    trigger_kwargs: dict[str, Any] | None = None
    next_kwargs: dict[str, Any] | None = None
    timeout: timedelta | None = None


@dataclass
class TriggerEvent:
    payload: Any


class BaseTaskEndEvent(TriggerEvent):
    """Ends the task without resuming its operator."""

    task_instance_state: TaskInstanceState

    def __init__(self, *, xcoms: dict[str, Any] | None = None) -> None:
        super().__init__(str(self.task_instance_state))
        self.xcoms = xcoms


class TaskSuccessEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.SUCCESS


class TaskFailedEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.FAILED


class TaskSkippedEvent(BaseTaskEndEvent):
    task_instance_state = TaskInstanceState.SKIPPED


class BaseTrigger(abc.ABC, LoggingMixin):
    task_instance: Any = None
    trigger_id: int | None = None
    timeout_after: datetime | None = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    @abc.abstractmethod
    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The class's dotted path, and the arguments that make an equal trigger."""

    @abc.abstractmethod
    def run(self) -> AsyncIterator[TriggerEvent]:
        """An async generator. A task takes only its first event. It may be cancelled and run again from its start."""

    async def cleanup(self) -> None:
        """Called when the trigger has fired, failed or been cancelled."""


class BaseEventTrigger(BaseTrigger):
    """A trigger that may also watch an asset."""


def raise_failure(next_kwargs: dict[str, Any]) -> NoReturn:
    """What an operator does when it is resumed with FAIL_METHOD."""
    error = next_kwargs.get("error", "Unknown")
    kind = TaskDeferralTimeout if error == "Trigger timeout" else TaskDeferralError
    raise kind(": ".join([error, *(next_kwargs.get("traceback") or ())]))
