"""Airflow's registry of metrics, which providers and shared modules import."""

from __future__ import annotations

import contextlib
from typing import Any


def _discard(*args: Any, **kwargs: Any) -> None:
    pass


class Stats:
    """What Airflow has when no metrics backend is configured."""

    incr = decr = gauge = timing = staticmethod(_discard)

    @staticmethod
    def timer(*args: Any, **kwargs: Any) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()
