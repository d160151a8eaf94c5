"""Triggers: what a deferred operator waits for."""

from __future__ import annotations

import abc
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from etesian.exceptions import TaskDeferralError, TaskDeferralTimeout
from etesian.states import TaskInstanceState
from etesian.utils.logging_mixin import LoggingMixin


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

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    @abc.abstractmethod
    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The class's dotted path, and the arguments that make an equal trigger."""

    @abc.abstractmethod
    def run(self) -> AsyncIterator[TriggerEvent]:
        """An async generator. Only its first event is used."""

    async def cleanup(self) -> None:
        """Called when the trigger has fired, failed or been cancelled."""


class BaseEventTrigger(BaseTrigger):
    """A trigger that may also watch an asset."""


def first_event(trigger: BaseTrigger, timeout: timedelta | None) -> TriggerEvent:
    """Runs the trigger in this process until it fires."""
    import asyncio

    name = type(trigger).__name__

    async def listen() -> TriggerEvent:
        try:
            async for event in trigger.run():
                return event
        except Exception as error:
            raise TaskDeferralError(f"the trigger {name} failed: {error!r}") from error
        finally:
            try:
                await trigger.cleanup()
            except Exception:
                trigger.log.exception("The trigger %s failed to clean up", name)
        raise TaskDeferralError(f"the trigger {name} ended without an event")

    try:
        return asyncio.run(asyncio.wait_for(listen(), None if timeout is None else timeout.total_seconds()))
    except asyncio.TimeoutError:
        raise TaskDeferralTimeout(f"the trigger {name} gave no event within {timeout}") from None
