"""Triggers: what a deferred operator waits for."""

from __future__ import annotations

import abc
import json
from collections.abc import AsyncIterator, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, NoReturn

from etesian.exceptions import TaskDeferralError, TaskDeferralTimeout
from etesian.states import TaskInstanceState
from etesian.utils.logging_mixin import LoggingMixin

# Stands for the next method of a task whose trigger has failed or timed out.
FAIL_METHOD = "__fail__"


class TriggerFailureReason(str, Enum):
    """The `error` that comes with FAIL_METHOD."""

    TRIGGER_TIMEOUT = "Trigger timeout"
    TRIGGER_FAILURE = "Trigger failure"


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
    supports_triggerer_queue = True
    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()
    task_id: str | None = None
    trigger_id: int | None = None
    timeout_after: datetime | None = None
    _task_instance: Any = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    @property
    def task_instance(self) -> Any:
        return self._task_instance

    @task_instance.setter
    def task_instance(self, value: Any) -> None:
        """With the instance's operator come those of its template fields that it starts this trigger with."""
        self._task_instance = value
        # A subclass may have a `task_id` or a `task` of its own, which Airflow 2 left alone.
        if value and self.task_id is None:
            self.task_id = value.task_id
        if task := getattr(value, "task", None):
            given = getattr(getattr(task, "start_trigger_args", None), "trigger_kwargs", None) or ()
            self.template_ext = task.template_ext
            self.template_fields = tuple(name for name in task.template_fields if name in given and hasattr(self, name))

    @property
    def task(self) -> Any:
        """None in the triggerer, which does not import DAG files."""
        return vars(self).get("task", getattr(self._task_instance, "task", None))

    @task.setter
    def task(self, value: Any) -> None:
        vars(self)["task"] = value

    @abc.abstractmethod
    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The class's dotted path, and the arguments that make an equal trigger."""

    @abc.abstractmethod
    def run(self) -> AsyncIterator[TriggerEvent]:
        """An async generator. A task takes only its first event. It may be cancelled and run again from its start."""

    async def cleanup(self) -> None:
        """Called when the trigger has fired, failed or been cancelled."""

    async def on_kill(self) -> None:
        """Called before `cleanup` when the task is cleared, marked or stopped, to end work that goes on elsewhere."""

    @staticmethod
    def repr(classpath: str, kwargs: dict[str, Any]) -> str:
        return f"<{classpath} {', '.join(f'{name}={value}' for name, value in kwargs.items())}>"

    def __repr__(self) -> str:
        return self.repr(*self.serialize())

    def get_template_env(self, dag: Any = None) -> Any:
        return _templating().jinja_environment(dag)

    def render_template(self, content: Any, context: Any, jinja_env: Any = None, seen_oids: Any = None) -> Any:
        return _templating().render_value(content, context, jinja_env or self.get_template_env(), self.template_ext)

    def render_template_fields(self, context: Any, jinja_env: Any = None) -> None:
        _templating().render_fields(self, context, jinja_env or self.get_template_env())

    def resolve_template_files(self) -> None:
        _templating().resolve_template_files(self)
        self.prepare_template()

    def prepare_template(self) -> None:
        """Runs after template files have been read."""


def _templating() -> Any:
    from etesian.runtime import templating

    return templating


class BaseEventTrigger(BaseTrigger):
    """A trigger that may also watch an asset."""

    supports_triggerer_queue = False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # While it watches assets, their state.
        self.asset_state_store: Any = None

    @staticmethod
    def hash(classpath: str, kwargs: dict[str, Any]) -> int:
        """The same for two triggers that watch the same thing."""
        return hash((classpath, json.dumps(kwargs, sort_keys=True, default=repr)))

    def shared_stream_key(self) -> Hashable | None:
        """Triggers with equal keys share one stream. Each then runs `filter_shared_stream` in place of `run`."""
        return None

    @classmethod
    def open_shared_stream(cls, kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        """An async generator of messages, which never ends. `kwargs` are those of one of the triggers."""
        return _missing(cls, "open_shared_stream")

    @classmethod
    def create_shared_stream_producer(cls, kwargs: dict[str, Any]) -> Any:
        """In place of `open_shared_stream`, a SharedStreamProducer, which is told what became of each message."""
        raise NotImplementedError(f"{cls.__name__} does not implement create_shared_stream_producer")

    def filter_shared_stream(self, shared_stream: AsyncIterator[Any]) -> AsyncIterator[TriggerEvent]:
        """An async generator of this trigger's events."""
        return _missing(type(self), "filter_shared_stream")


async def _missing(cls: type, method: str) -> AsyncIterator[Any]:
    raise NotImplementedError(f"{cls.__name__} has a shared_stream_key, but does not implement {method}")
    yield


def raise_failure(next_kwargs: dict[str, Any]) -> NoReturn:
    """What an operator does when it is resumed with FAIL_METHOD."""
    error = next_kwargs.get("error", "Unknown")
    kind = TaskDeferralTimeout if error == TriggerFailureReason.TRIGGER_TIMEOUT else TaskDeferralError
    raise kind(": ".join([error, *(next_kwargs.get("traceback") or ())]))
