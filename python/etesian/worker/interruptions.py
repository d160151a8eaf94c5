"""The two things that stop a task from outside: its timeout, and SIGTERM."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from etesian.client import engine
from etesian.exceptions import AirflowTaskTerminated, AirflowTaskTimeout


class Deadline:
    """`execution_timeout`. It runs from the first `start`, and the engine enforces it if the task can't be stopped."""

    def __init__(self) -> None:
        self.passed = False
        self._limit: timedelta | None = None
        self._earlier_delays = 0.0
        self._given_back = 0.0

    def start(self, limit: timedelta | None) -> None:
        if not limit or self._limit:
            return
        self._limit = limit
        self._earlier_delays = engine.delays.seconds()
        self._given_back = 0.0
        seconds = limit.total_seconds()
        if seconds < 0:
            self._expire()
        engine.notify({"op": "deadline", "seconds": seconds})
        _signal.signal(_signal.SIGALRM, self._expire)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)

    def stop(self) -> None:
        if self._limit:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            self._limit = None
            engine.notify({"op": "deadline", "seconds": None})

    def _expire(self, *_: object) -> None:
        # The task gets back the time that it has lost to late answers, so that our outage doesn't fail it.
        lost = max(engine.delays.seconds() - self._earlier_delays, _lost_according_to_runner())
        if lost > self._given_back:
            _signal.setitimer(_signal.ITIMER_REAL, max(lost - self._given_back, 0.05))
            self._given_back = lost
            return
        self.passed = True
        raise AirflowTaskTimeout(f"the task ran past its execution_timeout of {self._limit}")


def _lost_according_to_runner() -> float:
    """The runner also knows how long the task's subprocesses have waited. See src/runner/subprocess_link.cpp."""
    # This runs in a signal handler, which may have interrupted an import of `socket` or `hashlib`.
    import _blake2
    import _socket

    try:
        name = _blake2.blake2b(os.environb[b"ETESIAN_RUNNER"], digest_size=16).hexdigest()
        with closing(_socket.socket(_socket.AF_UNIX)) as runner:
            runner.settimeout(2)
            runner.connect(f"\0etesian-{name}".ljust(108, "\0"))
            runner.sendall(b"{}\n")
            return float(json.loads(runner.recv(256))["lost"])
    except (KeyError, OSError, ValueError):
        # There is no runner, or it knows of no timeout.
        return 0.0


class _Terminator:
    def __init__(self, clean_up: Callable[[], None]) -> None:
        self._clean_up = clean_up
        self.is_armed = True

    def __call__(self, *_: object) -> None:
        if self.is_armed:
            self._clean_up()
            raise AirflowTaskTerminated("the task was told to stop (SIGTERM)")


def disarm() -> None:
    """From now on neither a timeout nor SIGTERM cuts the task's cleaning up short. The engine limits its time."""
    _signal.setitimer(_signal.ITIMER_REAL, 0)
    if isinstance(handler := _signal.getsignal(_signal.SIGTERM), _Terminator):
        handler.is_armed = False


@contextmanager
def on_termination(clean_up: Callable[[], None]) -> Iterator[None]:
    """Makes SIGTERM call `clean_up` and raise AirflowTaskTerminated."""
    _signal.signal(_signal.SIGTERM, _Terminator(clean_up))
    usual = sys.unraisablehook
    sys.unraisablehook = lambda lost: _raise_again_soon(lost.exc_value) or usual(lost)
    try:
        yield
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        sys.unraisablehook = usual
        _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)


def _raise_again_soon(error: BaseException | None) -> bool:
    """Python drops what is raised in `__del__` or in a hook of `fork`, and the task would go on as if never stopped."""
    if not isinstance(error, AirflowTaskTimeout | AirflowTaskTerminated):
        return False

    def interrupt(*_: object) -> None:
        raise error

    _signal.signal(_signal.SIGALRM, interrupt)
    _signal.setitimer(_signal.ITIMER_REAL, 0.01)
    return True


def _around_fork(how: int, in_child: bool = False) -> None:
    """A process that the task forks must die of SIGTERM by default.

    A Python handler misses a signal that comes just before a lock is awaited, and then `Pool.terminate` hangs.
    """
    if isinstance(_signal.getsignal(_signal.SIGTERM), _Terminator):
        if in_child:
            _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
        _signal.pthread_sigmask(how, [_signal.SIGTERM])


os.register_at_fork(
    before=lambda: _around_fork(_signal.SIG_BLOCK),
    after_in_parent=lambda: _around_fork(_signal.SIG_UNBLOCK),
    after_in_child=lambda: _around_fork(_signal.SIG_UNBLOCK, in_child=True),
)
