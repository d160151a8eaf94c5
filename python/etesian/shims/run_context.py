"""The records from which a test for Airflow 3 makes a task instance, with `model_construct`."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from etesian.runtime.dag_run import DagRun


def run_of_fields(*, state: str = "running", run_type: str = "manual", **fields: Any) -> DagRun:
    """Takes the members of a run, where DagRun's own constructor takes Airflow 2's arguments."""
    run = DagRun(state=state, run_type=run_type)
    vars(run).update(fields, conf=fields.get("conf") or {})
    return run


@dataclass(kw_only=True)
class TIRunContext:
    dag_run: Any
    max_tries: int
    task_reschedule_count: int = 0
    should_retry: bool = False
    start_date: datetime | None = None
    next_method: str | None = None
    next_kwargs: dict[str, Any] | None = None
    variables: list[Any] = field(default_factory=list)
    connections: list[Any] = field(default_factory=list)
    xcom_keys_to_clear: list[str] = field(default_factory=list)
