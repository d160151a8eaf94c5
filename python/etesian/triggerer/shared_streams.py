"""One poll for all the triggers that have the same `shared_stream_key`.

An event that a trigger yields is safe before the trigger goes on, so asking for the next message acknowledges the last.
"""

from __future__ import annotations

import asyncio
import collections
import contextlib
import contextvars
import functools
from collections.abc import AsyncIterator, Hashable
from typing import Any

from etesian.config.configuration import conf
from etesian.runtime.context import dialect_of_trigger
from etesian.values.shared_stream import AckTimeout, AdvanceItem, AdvanceOutcome, SharedStreamProducer, rejecter
from etesian.values.triggers import BaseEventTrigger
from etesian.worker.output import log_failure


class _Delivery:
    """One message, and the readers that are not done with it."""

    def __init__(self, message: Any, payload: Any, readers: set[_Reader]) -> None:
        self.message, self.payload, self.awaited = message, payload, readers
        self.courses: collections.Counter[str] = collections.Counter()
        self.timer: asyncio.TimerHandle | None = None

    def as_item(self) -> AdvanceItem:
        counts = self.courses
        return AdvanceItem(self.payload, AdvanceOutcome(counts["acked"], counts["failed"], counts["rejected"]))


class _Reader:
    """One trigger's view of a stream."""

    def __init__(self, stream: _Stream) -> None:
        self._stream = stream
        self.unread: collections.deque[_Delivery] = collections.deque()
        self.has_news = asyncio.Event()
        self._in_hand: _Delivery | None = None
        self._error: BaseException | None = None

    async def messages(self) -> AsyncIterator[Any]:
        while True:
            while not self.unread and not self._error:
                self.has_news.clear()
                await self.has_news.wait()
            if self._error:
                raise self._error
            self._in_hand = delivery = self.unread.popleft()
            if self._stream.has_producer:
                rejecter.set(functools.partial(self._settle, delivery, "rejected"))
            yield delivery.message
            rejecter.set(None)
            self._settle(delivery, "acked")

    def _settle(self, delivery: _Delivery | None, course: str) -> None:
        if delivery and self in delivery.awaited:
            delivery.awaited.remove(self)
            delivery.courses[course] += 1
            self._stream.may_advance.set()

    def leave(self, error: BaseException | None = None) -> None:
        """With an `error`, it is put out, and its trigger gets that in place of the next message."""
        self._stream.readers.discard(self)
        self._settle(self._in_hand, "failed" if error else "acked")
        while self.unread:
            self._settle(self.unread.popleft(), "failed")
        self._error = self._error or error
        self.has_news.set()


class _Stream:
    def __init__(self, trigger: BaseEventTrigger, key: Hashable) -> None:
        self._key = key
        self._kind, self._arguments = type(trigger), trigger.serialize()[1]
        makers = [base for base in self._kind.__mro__ if "create_shared_stream_producer" in vars(base)]
        self.has_producer = makers[0] is not BaseEventTrigger
        self._most_unread = conf.getint("triggerer", "shared_stream_subscriber_queue_size")
        self._patience = conf.getfloat("triggerer", "shared_stream_ack_timeout")
        grace = conf.getfloat("triggerer", "shared_stream_cohort_grace_period")
        self.readers: set[_Reader] = set()
        self.may_advance = asyncio.Event()
        self._lanes: dict[Hashable, collections.deque[_Delivery]] = collections.defaultdict(collections.deque)
        self._is_closing = False
        # It may outlive the trigger that opened it, so its requests and its output are not that trigger's.
        context = contextvars.Context()
        context.run(dialect_of_trigger.set, dialect_of_trigger.get())
        self._task = context.run(asyncio.get_running_loop().create_task, self._poll(grace))

    async def close(self) -> None:
        # A poll that is closing its producer already is left to finish that.
        if not self._is_closing:
            self._is_closing = True
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _poll(self, grace: float) -> None:
        await asyncio.sleep(grace)
        try:
            if self.has_producer:
                await self._poll_producer(self._kind.create_shared_stream_producer(self._arguments))
            else:
                async for message in self._kind.open_shared_stream(self._arguments):
                    self._deliver(message)
            raise RuntimeError(f"the shared stream {self._key!r} has ended, and has to go on for ever")
        except Exception as error:
            self._fail(error)

    async def _poll_producer(self, producer: SharedStreamProducer) -> None:
        advancing = asyncio.create_task(self._advance(producer))
        try:
            async for message, payload in producer.open_stream():
                lane = producer.get_advance_lane(payload)
                delivery = self._deliver(message, payload)
                delivery.timer = asyncio.get_running_loop().call_later(self._patience, self._time_out, delivery)
                self._lanes[lane].append(delivery)
                self.may_advance.set()
        finally:
            self._is_closing = True
            self.may_advance.set()
            await asyncio.wait([advancing])
            try:
                await producer.aclose()
            except Exception as error:
                log_failure("A shared stream's producer failed to close", error)

    async def _advance(self, producer: SharedStreamProducer) -> None:
        try:
            while (batch := self._settled()) or not self._is_closing:
                if batch:
                    await producer.advance(batch)
                else:
                    self.may_advance.clear()
                    await self.may_advance.wait()
        except Exception as error:
            # The broker gives the next stream all that this one has not advanced past.
            self._fail(error)
            if not self._is_closing:
                self._is_closing = True
                self._task.cancel()

    def _settled(self) -> list[AdvanceItem]:
        """Takes from the head of one lane what all readers are done with. The lane then goes last."""
        for name, lane in self._lanes.items():
            batch = []
            while lane and not lane[0].awaited:
                delivery = lane.popleft()
                if delivery.timer:
                    delivery.timer.cancel()
                batch.append(delivery.as_item())
            if batch:
                del self._lanes[name]
                self._lanes.update({name: lane} if lane else {})
                return batch
        return []

    def _deliver(self, message: Any, payload: Any = None) -> _Delivery:
        delivery = _Delivery(message, payload, set(self.readers))
        for reader in list(self.readers):
            reader.unread.append(delivery)
            reader.has_news.set()
            if len(reader.unread) > self._most_unread:
                reader.leave(RuntimeError(f"the trigger is over {self._most_unread} messages behind its shared stream"))
        return delivery

    def _time_out(self, delivery: _Delivery) -> None:
        for reader in list(delivery.awaited):
            reader.leave(AckTimeout(f"the trigger was not done with a message after {self._patience:g} s"))

    def _fail(self, error: Exception) -> None:
        for reader in list(self.readers):
            reader.leave(error)


# By loop too, since each trigger of `dag.test()` has its own.
_streams: dict[tuple[object, Hashable], _Stream] = {}


@contextlib.asynccontextmanager
async def subscription(trigger: BaseEventTrigger, key: Hashable) -> AsyncIterator[AsyncIterator[Any]]:
    """The stream is opened for its first reader, and closed after its last."""
    name = asyncio.get_running_loop(), key
    if name not in _streams or not _streams[name].readers:
        _streams[name] = _Stream(trigger, key)
    stream = _streams[name]
    stream.readers.add(reader := _Reader(stream))
    try:
        yield reader.messages()
    finally:
        reader.leave()
        if not stream.readers:
            if _streams.get(name) is stream:
                del _streams[name]
            await stream.close()
