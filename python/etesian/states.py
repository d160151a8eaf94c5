"""Airflow's enumerations. Each member equals, and prints as, its string."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class TaskInstanceState(_Word):
    REMOVED = "removed"
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    RESTARTING = "restarting"
    FAILED = "failed"
    UP_FOR_RETRY = "up_for_retry"
    UP_FOR_RESCHEDULE = "up_for_reschedule"
    UPSTREAM_FAILED = "upstream_failed"
    SKIPPED = "skipped"
    DEFERRED = "deferred"


class TerminalTIState(_Word):
    SUCCESS = "success"
    FAILED = "failed"
    SKIPPED = "skipped"
    UPSTREAM_FAILED = "upstream_failed"
    REMOVED = "removed"


class IntermediateTIState(_Word):
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    RESTARTING = "restarting"
    UP_FOR_RETRY = "up_for_retry"
    UP_FOR_RESCHEDULE = "up_for_reschedule"
    DEFERRED = "deferred"


class DagRunState(_Word):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"


class State:
    """Every state under one name, with the usual groupings."""

    NONE = None
    REMOVED = TaskInstanceState.REMOVED
    SCHEDULED = TaskInstanceState.SCHEDULED
    QUEUED = TaskInstanceState.QUEUED
    RUNNING = TaskInstanceState.RUNNING
    SUCCESS = TaskInstanceState.SUCCESS
    RESTARTING = TaskInstanceState.RESTARTING
    FAILED = TaskInstanceState.FAILED
    UP_FOR_RETRY = TaskInstanceState.UP_FOR_RETRY
    UP_FOR_RESCHEDULE = TaskInstanceState.UP_FOR_RESCHEDULE
    UPSTREAM_FAILED = TaskInstanceState.UPSTREAM_FAILED
    SKIPPED = TaskInstanceState.SKIPPED
    DEFERRED = TaskInstanceState.DEFERRED

    task_states = (None, *TaskInstanceState)
    success_states = frozenset({SUCCESS, SKIPPED})
    failed_states = frozenset({FAILED, UPSTREAM_FAILED})
    finished = success_states | failed_states | {REMOVED}
    unfinished = frozenset(task_states) - finished

    dag_states = (DagRunState.QUEUED, DagRunState.SUCCESS, DagRunState.RUNNING, DagRunState.FAILED)
    finished_dr_states = frozenset({DagRunState.SUCCESS, DagRunState.FAILED})
    unfinished_dr_states = frozenset(dag_states) - finished_dr_states

    state_color: dict[str | None, str] = {
        NONE: "lightblue",
        REMOVED: "lightgrey",
        SCHEDULED: "tan",
        QUEUED: "gray",
        RUNNING: "lime",
        SUCCESS: "green",
        RESTARTING: "violet",
        FAILED: "red",
        UP_FOR_RETRY: "gold",
        UP_FOR_RESCHEDULE: "turquoise",
        UPSTREAM_FAILED: "orange",
        SKIPPED: "hotpink",
        DEFERRED: "mediumpurple",
    }

    @classmethod
    def color(cls, state: str | None) -> str:
        return cls.state_color.get(state, "white")

    @classmethod
    def color_fg(cls, state: str | None) -> str:
        return "white" if state in (cls.SUCCESS, cls.FAILED) else "black"


class DagRunType(_Word):
    BACKFILL_JOB = "backfill"
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    ASSET_TRIGGERED = "asset_triggered"
    DATASET_TRIGGERED = "dataset_triggered"
    OPERATOR_TRIGGERED = "operator_triggered"
    ASSET_MATERIALIZATION = "asset_materialization"

    def generate_run_id(self, logical_date: object = None, *, suffix: str | None = None) -> str:
        """Airflow 2 passes a date and Airflow 3 a suffix."""
        isoformat = getattr(logical_date, "isoformat", None)
        return f"{self}__{isoformat() if isoformat else suffix}"

    @classmethod
    def from_run_id(cls, run_id: str) -> DagRunType:
        return next((kind for kind in cls if run_id.startswith(f"{kind}__")), cls.MANUAL)


class DagRunTriggeredByType(Enum):
    CLI = "cli"
    OPERATOR = "operator"
    REST_API = "rest_api"
    UI = "ui"
    TEST = "test"
    TIMETABLE = "timetable"
    ASSET = "asset"
    BACKFILL = "backfill"


class TriggerRule(_Word):
    ALL_SUCCESS = "all_success"
    ALL_FAILED = "all_failed"
    ALL_DONE = "all_done"
    ALL_DONE_MIN_ONE_SUCCESS = "all_done_min_one_success"
    ALL_DONE_SETUP_SUCCESS = "all_done_setup_success"
    ALL_SKIPPED = "all_skipped"
    ONE_SUCCESS = "one_success"
    ONE_FAILED = "one_failed"
    ONE_DONE = "one_done"
    NONE_FAILED = "none_failed"
    NONE_FAILED_MIN_ONE_SUCCESS = "none_failed_min_one_success"
    NONE_SKIPPED = "none_skipped"
    ALWAYS = "always"
    # Spellings that Airflow 3 removed. They are aliases, so their values are the current names.
    DUMMY = "always"
    NONE_FAILED_OR_SKIPPED = "none_failed_min_one_success"

    @classmethod
    def _missing_(cls, value: object) -> TriggerRule | None:
        return cls[str(value).upper()] if value in ("dummy", "none_failed_or_skipped") else None

    @classmethod
    def all_triggers(cls) -> set[TriggerRule]:
        return set(cls)

    @classmethod
    def is_valid(cls, trigger_rule: object) -> bool:
        return trigger_rule in (*cls, "dummy", "none_failed_or_skipped")


class WeightRule(_Word):
    DOWNSTREAM = "downstream"
    UPSTREAM = "upstream"
    ABSOLUTE = "absolute"

    @classmethod
    def all_weight_rules(cls) -> set[WeightRule]:
        return set(cls)

    @classmethod
    def is_valid(cls, weight_rule: object) -> bool:
        return weight_rule in tuple(cls)


def state_names(states: Iterable[Any]) -> list[Any]:
    """States as the engine spells them, whether given as strings or as members of an enum."""
    return [state.value if isinstance(state, Enum) else state for state in states]
