"""Requests to the engine: on the job's channel in a worker, and through `etesian task-api` anywhere else."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import atexit
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import Any

from etesian.client.channel import Channel, Message
from etesian.exceptions import AirflowException

# An answer that takes longer was held up. src/runner/python_job.cpp has the same figure.
_LATE_SECONDS = 2.0


class EngineError(AirflowException):
    """The engine refused a request. docs/protocol.md lists each method's codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


class Delays:
    """Time that a task loses to trouble of etesian's, such as an outage of its database.

    It adds up the long waits for answers. Enter it for each request; those of several threads may overlap.
    """

    def __init__(self) -> None:
        self._seconds = 0.0
        self._waiting = 0
        self._since = 0.0

    def __enter__(self) -> None:
        if not self._waiting:
            self._since = monotonic()
        self._waiting += 1

    def __exit__(self, *_: object) -> None:
        self._seconds += self._present_delay()
        self._waiting -= 1
        self._since = monotonic()

    def seconds(self) -> float:
        """So far, with a wait that is still going on."""
        return self._seconds + self._present_delay()

    def _present_delay(self) -> float:
        waited = monotonic() - self._since if self._waiting else 0.0
        return waited if waited > _LATE_SECONDS else 0.0


_channel: Channel | None = None
delays = Delays()
_task_api: _TaskApi | None = None

# Each is called with the method of every request. A load uses this to see what an import depends on.
observers: list[Callable[[str], None]] = []
# Answers requests about the runs that a test made by hand (runtime/scratch.py). Outside a job it gets each request
# first, with a function that passes the request on to the engine.
stand_in: Callable[[str, Message, Callable[[], Any]], Any] | None = None


def request(method: str, **members: Any) -> Any:
    """Returns the answer's value. Never call this while one of etesian's own modules is being imported."""
    for observer in observers:
        observer(method)
    if stand_in and not _channel:
        return stand_in(method, members, lambda: _ask(method, members))
    return _ask(method, members)


def _ask(method: str, members: Message) -> Any:
    with delays:
        answer = (_channel or _outside_channel()).ask({"op": "request", "method": method, **members})
    if error := answer.get("error"):
        raise EngineError(error["code"], error["message"])
    return answer.get("value")


def notify(message: Message) -> None:
    """Sends a message that has no answer. Outside a job nobody listens."""
    if _channel:
        _channel.send(message)


def attach(channel: Channel | None) -> None:
    global _channel
    _channel = channel


@contextmanager
def answered_by(other: Channel | None) -> Iterator[None]:
    real = _channel
    attach(other)
    try:
        yield
    finally:
        attach(real)


def in_job() -> bool:
    return _channel is not None


def executable() -> str:
    """The `etesian` program: the one that started this process, or else the one installed with this Python."""
    beside = os.path.join(os.path.dirname(sys.executable), "etesian")
    return os.environ.get("ETESIAN_EXECUTABLE") or (beside if os.path.exists(beside) else "etesian")


def spawn(words: list[str], descriptors: dict[int, int], environment: Mapping[str, str]) -> int:
    """Starts the `etesian` program, with each of our descriptors under the number that is its key.

    A test may have mocked `subprocess`. The session is its own, so that Ctrl-C at a breakpoint does not end it.
    """
    moves = [(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in descriptors.items()]
    command = [executable(), *words]
    return os.posix_spawnp(
        command[0], command, environment, file_actions=moves, setsid=True, setsigdef=[_signal.SIGPIPE]
    )


def has_ended(pid: int, wait: bool) -> bool:
    try:
        return os.waitpid(pid, 0 if wait else os.WNOHANG)[0] != 0
    except ChildProcessError:  # users' code has waited for it
        return True


class _TaskApi:
    def __init__(self, settings: dict[str, str]) -> None:
        self.settings = settings
        (reads, self._requests), (self._answers, writes) = os.pipe(), os.pipe()
        self._pid = spawn(["task-api"], {0: reads, 1: writes}, os.environ)
        os.close(reads)
        os.close(writes)
        self.channel = Channel(self._answers, self._requests)
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        os.close(self._requests)
        os.close(self._answers)
        # A forked child may hold the pipe open, and every acknowledged request is already stored.
        if not has_ended(self._pid, wait=False):
            os.kill(self._pid, _signal.SIGTERM)
            has_ended(self._pid, wait=True)


def _outside_channel() -> Channel:
    """Starts `etesian task-api` anew whenever its settings have changed, as they do between a suite's tests."""
    global _task_api
    settings = {name: value for name, value in os.environ.items() if name.startswith(("AIRFLOW", "ETESIAN"))}
    if _task_api is None or _task_api.settings != settings:
        close_task_api()
        _task_api = _TaskApi(settings)
    return _task_api.channel


def close_task_api() -> None:
    global _task_api
    if _task_api:
        _task_api.close()
        _task_api = None


def _after_fork() -> None:
    global _task_api
    if _channel:
        _channel.after_fork()
    if _task_api:
        atexit.unregister(_task_api.close)
        _task_api = None


os.register_at_fork(after_in_child=_after_fork)
