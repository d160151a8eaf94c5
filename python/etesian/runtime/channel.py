"""JSON messages, one a line, over a pair of descriptors."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` turns every mask into enums, which is slow
import fcntl
import json
import os
import select
import threading
from typing import Any

Message = dict[str, Any]

_INTERRUPTIONS = (_signal.SIGALRM, _signal.SIGTERM, _signal.SIGINT)


class ChannelClosed(ConnectionError):
    """The other side has gone."""


def encode(message: Message) -> bytes:
    # A lone surrogate (from an undecodable file name, say) is not valid in UTF-8 JSON, even when escaped.
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"


class Channel:
    """Safe to share among a task's threads and forked children, and to interrupt with a timeout while it waits."""

    def __init__(self, reading: int, writing: int) -> None:
        self._reading = reading
        self._writing = writing
        self._readable = select.poll()
        self._readable.register(reading, select.POLLIN)
        self._buffer = bytearray()
        self._lock = threading.RLock()
        self._asked = 0
        self._answered = 0
        self._answers: dict[int, Message] = {}

    def fileno(self) -> int:
        return self._reading

    def after_fork(self) -> None:
        """Forgets what the parent's threads were in the middle of."""
        self._lock = threading.RLock()
        self._readable = select.poll()
        self._readable.register(self._reading, select.POLLIN)
        self._buffer.clear()
        self._asked = self._answered = 0

    def send(self, message: Message) -> None:
        with self:
            self._write(encode(message), questions=0)

    def ask(self, message: Message) -> Message:
        """Sends a request and returns its answer. The answer to an interrupted request is passed over."""
        with self:
            ticket = self._asked
            self._write(encode(message), questions=1)
            while ticket not in self._answers:
                self._take_answer()
            return self._answers.pop(ticket)

    def receive(self) -> Message:
        """The next message that is not an answer."""
        with self._lock:
            while self._answered < self._asked:
                self._take_answer()
            return self._read()

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            fcntl.lockf(self._writing, fcntl.LOCK_EX)
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        fcntl.lockf(self._writing, fcntl.LOCK_UN)
        self._lock.release()

    def _take_answer(self) -> None:
        self._answers[self._answered] = self._read()
        self._answered += 1

    def _write(self, line: bytes, questions: int) -> None:
        rest = memoryview(line)
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _INTERRUPTIONS)
        try:
            while rest:
                rest = rest[os.write(self._writing, rest) :]
            self._asked += questions
        except ConnectionError as error:
            raise ChannelClosed("the etesian engine has gone away") from error
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def _read(self) -> Message:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            self._readable.poll()
            try:
                chunk = os.read(self._reading, 65536)
            except ConnectionError:
                chunk = b""
            if not chunk:
                raise ChannelClosed("the etesian engine has gone away")
            self._buffer += chunk
        message: Message = json.loads(self._buffer[:end].decode(errors="replace"))
        del self._buffer[: end + 1]
        return message
