"""The two things that stop a task from outside: its timeout, and SIGTERM."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from etesian.exceptions import AirflowTaskTerminated, AirflowTaskTimeout
from etesian.runtime import engine


class Deadline:
    """`execution_timeout`. It runs from the first `start`, and the engine enforces it if the task can't be stopped."""

    def __init__(self) -> None:
        self.passed = False
        self._limit: timedelta | None = None

    def start(self, limit: timedelta | None) -> None:
        if not limit or self._limit:
            return
        self._limit = limit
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
        self.passed = True
        raise AirflowTaskTimeout(f"the task ran past its execution_timeout of {self._limit}")


@contextmanager
def on_termination(clean_up: Callable[[], None]) -> Iterator[None]:
    """Makes SIGTERM call `clean_up` and raise AirflowTaskTerminated."""
    own_pid = os.getpid()

    def terminate(*_: object) -> None:
        # A second signal ends the process at once, as does the first in a child that the task forked.
        _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
        if os.getpid() != own_pid:
            _signal.raise_signal(_signal.SIGTERM)
        clean_up()
        raise AirflowTaskTerminated("the task was told to stop (SIGTERM)")

    _signal.signal(_signal.SIGTERM, terminate)
    try:
        yield
    finally:
        _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
