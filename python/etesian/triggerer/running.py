"""One run of a trigger, for a deferred task or for the assets that it watches."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from etesian import timezone
from etesian.client import engine
from etesian.client.channel import Message
from etesian.config.configuration import conf
from etesian.runtime import trigger_values, xcom
from etesian.runtime.context import dialect_of_trigger
from etesian.runtime.dag_run import DagRun
from etesian.runtime.records import read_instant
from etesian.runtime.state_store import AssetStateStoreAccessors
from etesian.runtime.task_instance import TaskInstance
from etesian.values.assets import Asset
from etesian.values.triggers import BaseEventTrigger, BaseTaskEndEvent, BaseTrigger, TriggerEvent
from etesian.worker.output import log, log_failure, summary
from etesian.worker.relay import Relay

# How long the code after a task's first event may take. Many triggers never return, and count on being cancelled.
_AFTER_EVENT_SECONDS = 0.25
_ENDINGS = {"success": "success", "skipped": "skipped", "failed": "fatal"}
CUT_OFF: Message = {"outcome": "interrupted"}


class _Link(Protocol):
    refused: set[int]

    def send(self, message: Message) -> None: ...


class RelayedTriggerRun:
    """A trigger of `dag.test()`, which runs in the process that called that."""

    def __init__(self, job: Message) -> None:
        self._job = job
        self._relay: Relay | None = None
        self._is_cancelled = False

    def cancel(self, is_unwanted: bool = False) -> None:
        self._is_cancelled = True
        if self._relay:
            self._relay.hang_up()

    async def run(self, find_class: object) -> Message:
        if self._is_cancelled:
            return CUT_OFF
        try:
            self._relay = Relay()
            with contextlib.closing(self._relay), ThreadPoolExecutor(1) as thread:
                return await asyncio.get_running_loop().run_in_executor(thread, self._relay.do, self._job)
        except OSError as error:
            return {"outcome": "failed", "error": summary(error)}


class TriggerRun:
    def __init__(self, job: Message, link: _Link) -> None:
        self._job = job
        self._link = link
        self._wait = json.loads(job["wait"]) if job["job"] == "trigger" else None
        self._result: Message | None = None
        self._is_cancelled = self._is_killed = self._is_cleaning_up = False
        self._task: asyncio.Task[Any] | None = None

    @property
    def _is_over(self) -> bool:
        """A trigger may answer its cancellation with an event, which must not be taken for the real one."""
        return self._is_cancelled or self._job["trigger"] in self._link.refused

    def cancel(self, is_unwanted: bool = False) -> None:
        """`is_unwanted` if it will not run again, as against a stop of the service."""
        if self._task and not self._is_cancelled and not self._is_cleaning_up:
            timeout = self._wait and read_instant(self._wait["at"])
            self._is_killed = is_unwanted and not (timeout and timeout <= timezone.utcnow())
            self._task.cancel()
        self._is_cancelled = True

    async def run(self, find_class: Callable[[str, Message], Awaitable[Any]]) -> Message:
        """Returns the *result* of docs/protocol.md."""
        if self._is_cancelled:
            return CUT_OFF
        self._task = asyncio.current_task()
        trigger = None
        try:
            trigger = self._make(await find_class(self._job["classpath"], self._job))
            await self._listen(trigger)
            if self._wait and not self._result and not self._is_over:
                log.error("The trigger ended without an event")
                self._result = {"outcome": "failed", "error": "the trigger ended without an event"}
        except BaseException as error:
            if not (self._is_over and isinstance(error, asyncio.CancelledError)):
                log_failure("The trigger failed", error)
            if not self._is_over and not (self._wait and self._result):
                self._result = {"outcome": "failed", "error": summary(error)}
        if self._is_over and not self._result:
            log.info("The trigger was cancelled")
        self._is_cleaning_up = True
        if self._is_killed and trigger is not None and not (self._wait and self._result):
            await _kill(trigger)
        try:
            if trigger is not None:
                await trigger.cleanup()
        except BaseException as error:
            log_failure("The trigger failed to clean up", error)
        return self._result or CUT_OFF

    def _make(self, cls: Any) -> Any:
        dialect_of_trigger.set(self._job.get("dialect"))
        trigger = cls(**trigger_values.loads(self._job["arguments"]))
        trigger.trigger_id = self._job["trigger"]
        if self._wait:
            trigger.task_instance = ti = TaskInstance.from_row(self._job, DagRun.from_row(self._job["run"]))
            ti.job, ti.dialect = self._job, self._job["dialect"]
            trigger.timeout_after = read_instant(self._wait["at"])
        else:
            assets = [Asset(each["name"], each["uri"]) for each in self._job["assets"]]
            trigger.asset_state_store = AssetStateStoreAccessors(assets)
        return trigger

    async def _listen(self, trigger: Any) -> None:
        if (key := _shared_stream_key(trigger)) is None:
            await self._follow(trigger, trigger.run())
            return
        from etesian.triggerer.shared_streams import subscription

        async with subscription(trigger, key) as messages:
            await self._follow(trigger, trigger.filter_shared_stream(messages))

    async def _follow(self, trigger: Any, events: AsyncIterator[Any]) -> None:
        if not hasattr(events, "__aiter__"):
            if asyncio.iscoroutine(events):
                events.close()
            raise TypeError(f"{type(trigger).__name__}.run must be an `async def` that yields a TriggerEvent")
        try:
            async for event in events:
                if self._is_over or (self._wait and self._result):
                    return
                if not isinstance(event, TriggerEvent):
                    raise TypeError(f"a trigger must yield a TriggerEvent, not a {type(event).__name__}")
                await (self._fire(event) if self._wait else self._update_assets(event))
        finally:
            if close := getattr(events, "aclose", None):
                with contextlib.suppress(RuntimeError):
                    await close()

    async def _fire(self, event: TriggerEvent) -> None:
        if isinstance(event, BaseTaskEndEvent):
            state = event.task_instance_state.value
            log.info("The trigger ends the task: %s", state)
            ti = TaskInstance.from_row(self._job, DagRun.from_row(self._job["run"]))
            pairs = [(key, xcom.to_text(value, xcom.place_of(ti, key))) for key, value in (event.xcoms or {}).items()]
            self._result = {"outcome": _ENDINGS[state], "error": "its trigger ended the task", "xcoms": pairs}
        else:
            self._result = {"outcome": "fired", "event": trigger_values.dumps(event.payload)}
            log.info("The trigger has fired")
        # The runner holds it from now on, whatever becomes of this process.
        self._link.send({"op": "fired", "result": self._result})
        asyncio.get_running_loop().call_later(_AFTER_EVENT_SECONDS, self.cancel)

    async def _update_assets(self, event: TriggerEvent) -> None:
        """The event is on disk before the trigger goes on, so that it may then delete its message from a queue."""
        extra = json.dumps({"from_trigger": True, "payload": trigger_values.as_json(event.payload)})
        _save(self._job["spool"], json.dumps({"assets": self._job["assets"], "extra": extra}))
        log.info("The trigger has fired")
        self._result = {"outcome": "success"}
        # With no engine to hear of it, the next one finds the file.
        with contextlib.suppress(engine.EngineError):
            engine.request("watcher.event")
        if not self._is_over:
            await asyncio.sleep(0)


def _shared_stream_key(trigger: Any) -> Any:
    try:
        return trigger.shared_stream_key() if isinstance(trigger, BaseEventTrigger) else None
    except Exception as error:
        log_failure("shared_stream_key failed, so the trigger runs alone", error)
        return None


async def _kill(trigger: Any) -> None:
    if getattr(type(trigger), "on_kill", BaseTrigger.on_kill) is BaseTrigger.on_kill:
        return
    try:
        log.info("Calling the trigger's on_kill")
        await asyncio.wait_for(trigger.on_kill(), conf.getfloat("triggerer", "on_kill_timeout"))
    except asyncio.TimeoutError:
        log.warning("on_kill has not ended in the time that [triggerer] on_kill_timeout gives it")
    except BaseException as error:
        log_failure("on_kill failed", error)


def _save(folder: str, text: str) -> None:
    os.makedirs(folder, mode=0o700, exist_ok=True)
    name = os.path.join(folder, f"{time.time_ns():020}-{uuid.uuid4().hex}")
    with open(name, "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.rename(name, f"{name}.json")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
