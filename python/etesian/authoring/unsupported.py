"""Names for what the engine lacks. They import, so that a shared module loads; a DAG that uses one is refused."""

from __future__ import annotations

from typing import Any


class DeadlineAlert:
    """Refused as a DAG's `deadline`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


class DeadlineReference:
    DAGRUN_LOGICAL_DATE = "DAGRUN_LOGICAL_DATE"
    DAGRUN_QUEUED_AT = "DAGRUN_QUEUED_AT"

    @staticmethod
    def FIXED_DATETIME(at: Any) -> Any:
        return at
