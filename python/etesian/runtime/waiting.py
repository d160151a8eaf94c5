"""Handing a sensor's wait to the engine, which needs no process for it."""

from __future__ import annotations

from typing import Any


class WaitInEngine(BaseException):
    """Ends the attempt with the `wait` outcome. `condition` is as in docs/protocol.md; it may hold datetimes."""

    def __init__(self, condition: dict[str, Any]) -> None:
        super().__init__(condition)
        self.condition = condition
