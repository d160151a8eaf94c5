"""Airflow's registries of metrics and lineage, which providers and shared modules import."""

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


class NoOpCollector:
    """What Airflow has when nothing reads the lineage of hooks."""

    add_input_asset = add_output_asset = add_extra = create_asset = staticmethod(_discard)
    collected_assets = None
    # Without this, common.compat patches in a collector of its own.
    _extra = None
    has_collected = False


def get_hook_lineage_collector() -> NoOpCollector:
    return NoOpCollector()
