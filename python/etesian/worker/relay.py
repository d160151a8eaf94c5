"""Passes a job on to the process that called `dag.test()`, which has the DAG and the test's mocks.

The engine and the runner see an ordinary child, so they schedule, store and mask as they do for any run.
"""

from __future__ import annotations

import _socket
import contextlib
import json
import os
import sys
from collections.abc import Iterator

from etesian.client import engine
from etesian.client.channel import Channel, ChannelClosed, Message, encode

CALLER_VARIABLE = "ETESIAN_CALLER"
"""Names the file that stands for the caller's DAG. The caller listens beside it."""


def is_for_caller(job: Message) -> bool:
    return str(job.get("file")) == os.environ.get(CALLER_VARIABLE)


@contextlib.contextmanager
def address_beside(file: str) -> Iterator[str]:
    """A socket's path has room for only 107 bytes, so it goes through a descriptor of its folder."""
    folder = os.open(os.path.dirname(file), os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/socket"
    finally:
        os.close(folder)


class Relay:
    """One connection, for a job and for the callbacks that follow it."""

    def __init__(self) -> None:
        self._socket = _socket.socket(_socket.AF_UNIX)
        with address_beside(os.environ[CALLER_VARIABLE]) as address:
            self._socket.connect(address)

    def do(self, job: Message) -> Message:
        """Returns the caller's `done`. Its requests go to the engine, and its log records to our output."""
        self._send({**job, "airflow_command_folder": os.environ["ETESIAN_BIN"]})
        with open(self._socket.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                message: Message = json.loads(line.rpartition(b"\t")[2])
                op = message.pop("op")
                if op == "done":
                    return message
                if op == "request":
                    self._send({"ticket": message.pop("ticket"), **_answer(message)})
                elif op == "log":
                    sys.stdout.write(message["text"])
                else:
                    engine.notify({"op": op, **message})
        raise ChannelClosed("the process that called dag.test() has gone")

    def hang_up(self) -> None:
        """Has the caller cancel its trigger. It can still give a result."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(_socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()

    def _send(self, message: Message) -> None:
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(encode(message))


def _answer(request: Message) -> Message:
    try:
        return {"value": engine.request(**request)}
    except engine.EngineError as error:
        return {"error": {"code": error.code, "message": str(error)}}


def relay_jobs(channel: Channel, job: Message) -> None:
    """The rest of a child's life."""
    relay = Relay()
    while True:
        channel.send({"op": "done", **(result := relay.do(job))})
        if not (result.get("stay") or job["job"] == "callback"):
            return
        job = channel.receive()
