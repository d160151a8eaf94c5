"""The triggerer's channel to the runner, which all of its triggers and their threads share."""

from __future__ import annotations

import contextlib
import contextvars
import io
import itertools
import os
import queue
import threading
from collections.abc import Callable
from typing import NoReturn

from etesian.client.channel import Channel, ChannelClosed, Message

# The number of the trigger whose code is running, or 0.
current: contextvars.ContextVar[int] = contextvars.ContextVar("trigger", default=0)


class Link(Channel):
    """One thread reads everything, so a request that waits holds up no other message."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, descriptor)
        self._tickets = itertools.count(1)
        self._waiting: dict[int, queue.SimpleQueue[Message]] = {}
        self._pid = os.getpid()
        # Triggers that have been refused an answer. What they say next is no news of the world.
        self.refused: set[int] = set()

    @property
    def is_ours(self) -> bool:
        """False in a process that a trigger has forked, which has no thread to read answers."""
        return os.getpid() == self._pid

    def send(self, message: Message) -> None:
        super().send({"trigger": current.get(), **message})

    def ask(self, message: Message) -> Message:
        if not self.is_ours:
            raise ChannelClosed("a process that a trigger has forked cannot reach the engine")
        ticket = next(self._tickets)
        self._waiting[ticket] = queue.SimpleQueue()
        box = self._waiting[ticket]
        self.send({**message, "ticket": ticket})
        answer = box.get()
        if answer.get("error", {}).get("code") == "cancelled":
            self.refused.add(current.get())
        return answer

    def listen(self, on_message: Callable[[Message], object]) -> None:
        threading.Thread(target=self._listen, args=(on_message,), name="etesian link", daemon=True).start()

    def _listen(self, on_message: Callable[[Message], object]) -> NoReturn:
        with contextlib.suppress(ChannelClosed):
            while True:
                for message in self._read():
                    if message["op"] == "answer":
                        self._waiting.pop(message["ticket"]).put(message)
                    else:
                        on_message(message)
        os._exit(0)


class RoutedOutput(io.TextIOWrapper):
    """Sends what a trigger prints to that trigger's log, in whole lines."""

    def __init__(self, link: Link) -> None:
        super().__init__(io.FileIO(1, "w", closefd=False), "utf-8", "backslashreplace", write_through=True)
        self._link = link
        self._unfinished: dict[int, str] = {}

    def write(self, text: str) -> int:
        if not (number := current.get()) or not self._link.is_ours:
            return super().write(text)
        lines, newline, rest = (self._unfinished.pop(number, "") + text).rpartition("\n")
        if rest:
            self._unfinished[number] = rest
        if newline:
            self._link.send({"op": "log", "text": lines + newline})
        return len(text)

    def end_line(self) -> None:
        if current.get() in self._unfinished:
            self.write("\n")
