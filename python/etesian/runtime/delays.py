"""Time that a task loses to trouble of etesian's, such as an outage of its database."""

from __future__ import annotations

from time import monotonic

# An answer that takes longer was held up. src/runner/python_job.cpp has the same figure.
_LATE_SECONDS = 2.0


class Delays:
    """Adds up the long waits for answers. Enter it for each request; those of several threads may overlap."""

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
