"""What a trigger needs to share a stream whose broker wants each message acknowledged."""

from __future__ import annotations

import abc
import logging
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

# Rejects the message that the running trigger's filter is looking at.
rejecter: ContextVar[Callable[[], None] | None] = ContextVar("rejecter", default=None)


class AckTimeout(Exception):
    """A trigger was not done with a message within `[triggerer] shared_stream_ack_timeout`."""


@dataclass(frozen=True)
class AdvanceOutcome:
    """How many of the triggers that were given a message took each course."""

    acked: int
    failed: int
    rejected: int = 0

    @property
    def is_clean(self) -> bool:
        return self.acked > 0 and not (self.failed or self.rejected)


class AdvanceItem(NamedTuple):
    broker_payload: Any
    outcome: AdvanceOutcome


class SharedStreamProducer(abc.ABC):
    @abc.abstractmethod
    def open_stream(self) -> AsyncIterator[tuple[Any, Any]]:
        """Yields for ever each message, with what `advance` needs to know of it."""

    @abc.abstractmethod
    async def advance(self, batch: Sequence[AdvanceItem]) -> None:
        """Is given, in order, messages of one lane that every trigger is done with. No two calls overlap."""

    def get_advance_lane(self, broker_payload: Any) -> Hashable:
        return None

    async def aclose(self) -> None:  # noqa: B027
        """Called once, when the stream has ended."""


def reject_shared_stream_event() -> None:
    """For `filter_shared_stream`: counts the present message as rejected, so that the producer can drop it."""
    if reject := rejecter.get():
        reject()
    else:
        logging.getLogger("airflow.task").warning("There is no producer's message to reject")
