"""Shared streams: what becomes of the readers and the messages when one side is slow or fails."""

import asyncio

import pytest

from etesian.triggerer.shared_streams import subscription
from etesian.values.shared_stream import AckTimeout, SharedStreamProducer
from etesian.values.triggers import BaseEventTrigger


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    monkeypatch.setenv("AIRFLOW__TRIGGERER__SHARED_STREAM_SUBSCRIBER_QUEUE_SIZE", "2")
    monkeypatch.setenv("AIRFLOW__TRIGGERER__SHARED_STREAM_ACK_TIMEOUT", "600")
    monkeypatch.setenv("AIRFLOW__TRIGGERER__SHARED_STREAM_COHORT_GRACE_PERIOD", "0")


class Counting(BaseEventTrigger):
    run = None

    def serialize(self):
        return "", {"count": 5}

    @classmethod
    async def open_shared_stream(cls, kwargs):
        for number in range(kwargs["count"]):
            yield number
            await asyncio.sleep(0)


class Broker(SharedStreamProducer):
    def __init__(self, messages, breaks=False):
        self.messages, self.breaks, self.told = messages, breaks, []

    async def open_stream(self):
        for message in self.messages:
            yield message, message
        await asyncio.Event().wait()

    def get_advance_lane(self, broker_payload):
        return broker_payload % 2

    async def advance(self, batch):
        if self.breaks:
            raise ConnectionError
        self.told.append([(payload, outcome.acked, outcome.failed) for payload, outcome in batch])

    async def aclose(self):
        self.told.append("closed")

    def trigger(self):
        return type("Reading", (Counting,), {"create_shared_stream_producer": classmethod(lambda *_: self)})()


async def read(messages):
    """Those that come before the stream's error, and that error."""
    found = []
    try:
        async for message in messages:
            found.append(message)
    except Exception as error:
        return found, error


def test_a_reader_that_falls_behind_fails_alone_and_a_stream_that_ends_fails_the_rest():
    async def story():
        async with subscription(Counting(), "k") as quick, subscription(Counting(), "k") as slow:
            return await read(quick), await read(slow)

    (all_read, ended), (none_read, behind) = asyncio.run(story())
    assert (all_read, none_read) == ([0, 1, 2, 3, 4], [])
    assert ("has ended" in str(ended), "2 messages behind" in str(behind)) == (True, True)


def test_the_grace_period_lets_a_later_reader_see_the_first_message(monkeypatch):
    monkeypatch.setenv("AIRFLOW__TRIGGERER__SHARED_STREAM_COHORT_GRACE_PERIOD", "0.05")

    async def story():
        async with subscription(Counting(), "k"):
            await asyncio.sleep(0)
            async with subscription(Counting(), "k") as later:
                return await anext(later)

    assert asyncio.run(story()) == 0


def test_the_last_reader_to_leave_acknowledges_only_what_it_was_given():
    broker = Broker([0, 1])

    async def story():
        async with subscription(broker.trigger(), "k") as messages:
            await anext(messages)

    asyncio.run(story())
    assert broker.told == [[(0, 1, 0)], [(1, 0, 1)], "closed"]


def test_a_reader_that_keeps_a_message_too_long_fails(monkeypatch):
    monkeypatch.setenv("AIRFLOW__TRIGGERER__SHARED_STREAM_ACK_TIMEOUT", "0.01")
    broker = Broker([0, 2])

    async def story():
        async with subscription(broker.trigger(), "k") as messages:
            while not broker.told:
                await asyncio.sleep(0.01)
            return await read(messages)

    assert isinstance(asyncio.run(story())[1], AckTimeout)
    assert broker.told == [[(0, 0, 1), (2, 0, 1)], "closed"]


def test_a_broker_that_cannot_advance_fails_its_readers():
    broker = Broker([0], breaks=True)

    async def story():
        async with subscription(broker.trigger(), "k") as messages:
            return await read(messages)

    assert isinstance(asyncio.run(story())[1], ConnectionError)
    assert broker.told == ["closed"]
