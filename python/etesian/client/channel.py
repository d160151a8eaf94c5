"""JSON messages, one a line, over a pair of descriptors."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` turns every mask into enums, which is slow
import collections
import fcntl
import itertools
import json
import os
import select
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Message = dict[str, Any]
Value = TypeVar("Value")

_ALL_SIGNALS = _signal.valid_signals()
# A signal handler's own request reads the answer that we wait for, and then nothing wakes us.
_RECHECK_MILLISECONDS = 200
# Not `json.dumps` and `json.loads`, which a test may have mocked around `dag.test()`.
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().decode


class ChannelClosed(ConnectionError):
    """The other side has gone."""


def encode(message: Message) -> bytes:
    """It starts with a tab, which JSON text lacks, so a reader can tell it from a line that was left unfinished."""
    text = _to_json(message)
    # A lone surrogate (from an undecodable file name, say) is not valid in UTF-8 JSON, even when escaped.
    return b"\t" + text.encode(errors="replace") + b"\n"


class Channel:
    """Safe to share among a task's threads, signal handlers and forked children, which may be killed at any time.

    They take turns. Each request has a ticket that its answer repeats, so what was left unread is passed over.
    """

    # Called now and then while an answer is late.
    while_waiting: Callable[[], None] | None = None

    def __init__(self, reading: int, writing: int) -> None:
        self._reading = reading
        self._writing = writing
        self.after_fork()

    def fileno(self) -> int:
        return self._reading

    def after_fork(self) -> None:
        """Forgets what the parent's threads were in the middle of."""
        self._lock = threading.RLock()
        self._has_turn = False
        self._buffer = bytearray()
        self._name = os.urandom(6).hex()
        self._numbers = itertools.count()
        # By ticket, and None until it comes. There are several only while a signal handler asks.
        self._answers: dict[str, Message | None] = {}
        self._others: collections.deque[Message] = collections.deque()

    def send(self, message: Message) -> None:
        line = encode(message)
        self._in_turn(lambda: _without_signals(lambda: self._write(line)))

    def ask(self, message: Message) -> Message:
        """Sends a request and returns its answer."""
        ticket = f"{self._name}-{next(self._numbers)}"
        line = encode({**message, "ticket": ticket})

        def write() -> None:
            self._write(line)
            self._answers[ticket] = None

        def exchange() -> Message:
            try:
                # The runner cancels a request when the next comes, so one that a handler has interrupted goes first.
                self._read_until(lambda: None not in self._answers.values())
                _without_signals(write)
                self._read_until(lambda: self._answers[ticket] is not None)
                return self._answers[ticket] or {}
            finally:
                self._answers.pop(ticket, None)

        return self._in_turn(exchange)

    def receive(self) -> Message:
        """The next message that is not an answer."""
        self._in_turn(lambda: self._read_until(lambda: bool(self._others)))
        return self._others.popleft()

    def _in_turn(self, work: Callable[[], Value]) -> Value:
        with self._lock:
            if self._has_turn:
                return work()
            try:
                fcntl.lockf(self._writing, fcntl.LOCK_EX)
                self._has_turn = True
                return work()
            finally:
                self._has_turn = False
                fcntl.lockf(self._writing, fcntl.LOCK_UN)

    def _write(self, line: bytes) -> None:
        rest = memoryview(line)
        try:
            while rest:
                rest = rest[os.write(self._writing, rest) :]
        except ConnectionError as error:
            raise ChannelClosed("the etesian engine has gone away") from error

    def _read_until(self, is_done: Callable[[], bool]) -> None:
        readable = select.poll()
        readable.register(self._reading, select.POLLIN)

        def take_what_came() -> None:
            for message in self._read() if readable.poll(0) else ():
                self._sort(message)

        while not is_done():
            if readable.poll(_RECHECK_MILLISECONDS if self._answers else None):
                _without_signals(take_what_came)
            elif self.while_waiting:
                self.while_waiting()

    def _sort(self, message: Message) -> None:
        if "job" in message:
            self._others.append(message)
        # A runner that has outlived an upgrade repeats no ticket, and answers in order.
        elif (ticket := message.get("ticket") or next(reversed(self._answers), None)) in self._answers:
            self._answers[ticket] = message

    def _read(self) -> list[Message]:
        """Waits for some bytes, and gives the messages that they complete."""
        try:
            chunk = os.read(self._reading, 65536)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise ChannelClosed("the etesian engine has gone away")
        self._buffer += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._buffer = self._buffer.split(b"\n")
        return [message for line in lines if (message := _decode(line))]


def _decode(line: bytearray) -> Message | None:
    """None for the rest of a line whose start another process has read."""
    try:
        message = _from_json(line[line.rfind(b"\t") + 1 :].decode(errors="replace"))
    except ValueError:
        return None
    return message if isinstance(message, dict) else None


def _without_signals(work: Callable[[], None]) -> None:
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, ())
    try:
        _signal.pthread_sigmask(_signal.SIG_BLOCK, _ALL_SIGNALS)
        work()
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
