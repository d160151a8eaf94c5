"""The standard triggers that wait for other DAGs."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Collection
from datetime import datetime, timedelta
from typing import Any

from etesian import dialect, timezone
from etesian.runtime.context import running_dialect
from etesian.runtime.dag_run import find_runs
from etesian.runtime.records import filters
from etesian.runtime.task_instance import TaskInstance
from etesian.states import state_names
from etesian.values.triggers import BaseTrigger, TriggerEvent

_MODULE = "airflow.providers.standard.triggers.external_task"


class WorkflowTrigger(BaseTrigger):
    """Waits for runs, or for tasks or a group in them. Its event's `status` is success, failed or skipped."""

    def __init__(
        self,
        external_dag_id: str,
        run_ids: list[str] | None = None,
        execution_dates: list[datetime] | None = None,
        logical_dates: list[datetime] | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        failed_states: Collection[str] | None = None,
        skipped_states: Collection[str] | None = None,
        allowed_states: Collection[str] | None = None,
        poke_interval: float = 2,
        soft_fail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.external_dag_id = external_dag_id
        self.run_ids = run_ids
        self.logical_dates = self.execution_dates = logical_dates or execution_dates
        self.external_task_ids = external_task_ids
        self.external_task_group_id = external_task_group_id
        self.failed_states = failed_states
        self.skipped_states = skipped_states
        self.allowed_states = allowed_states
        self.poke_interval = poke_interval
        self.soft_fail = soft_fail

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ["external_dag_id", "run_ids", "logical_dates", "external_task_ids", "external_task_group_id"]
        names += ["failed_states", "skipped_states", "allowed_states", "poke_interval", "soft_fail"]
        return f"{_MODULE}.WorkflowTrigger", {name: getattr(self, name) for name in names}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while not (status := self._status(await asyncio.to_thread(self._states_by_run))):
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent({"status": status})

    def _states_by_run(self) -> list[list[str | None]]:
        which: dict[str, Any] = {"run_ids": self.run_ids, "logical_dates": self.logical_dates}
        if not self.external_task_ids and not self.external_task_group_id:
            return [[run.state] for run in find_runs(self.external_dag_id, **filters(**which))]
        task_ids = list(self.external_task_ids) if self.external_task_ids else None
        group = None if task_ids else self.external_task_group_id
        runs = TaskInstance.get_task_states(self.external_dag_id, task_ids=task_ids, task_group_id=group, **which)
        return [list(states.values()) for states in runs.values() if len(states) >= len(task_ids or ())]

    def _status(self, runs: list[list[str | None]]) -> str | None:
        is_group = self.external_task_group_id and not self.external_task_ids
        one_decides = not is_group or dialect.switch("one_task_speaks_for_its_group", running_dialect() or 2)
        enough = any if one_decides else all
        for status, states in (("failed", self.failed_states), ("skipped", self.skipped_states)):
            if any(run and enough(state in state_names(states or ()) for state in run) for run in runs):
                return status
        allowed = state_names(self.allowed_states or ())
        reached = sum(not allowed or all(state in allowed for state in run) for run in runs)
        return "success" if reached == len(self.run_ids or self.logical_dates or ()) else None


class DagStateTrigger(BaseTrigger):
    """Waits until every run that it names is in one of `states`."""

    def __init__(
        self,
        dag_id: str,
        states: list[Any],
        run_ids: list[str] | None = None,
        execution_dates: list[datetime] | None = None,
        poll_interval: float = 5,
    ) -> None:
        super().__init__()
        self.dag_id = dag_id
        self.states = states
        self.run_ids = run_ids
        self.execution_dates = execution_dates
        self.poll_interval = poll_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ("dag_id", "states", "poll_interval", "run_ids", "execution_dates")
        return f"{_MODULE}.DagStateTrigger", {name: getattr(self, name) for name in names}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        which = filters(run_ids=self.run_ids, logical_dates=self.execution_dates, states=state_names(self.states))
        wanted = len(self.run_ids or self.execution_dates or ())
        while len(runs := await asyncio.to_thread(find_runs, self.dag_id, **which)) != wanted:
            await asyncio.sleep(self.poll_interval)
        classpath, arguments = self.serialize()
        yield TriggerEvent((classpath, arguments | {run.run_id: run.state for run in runs if self.run_ids}))


class TaskStateTrigger(BaseTrigger):
    """Airflow 2's wait for one task at each date. As there, it gives up a minute after `trigger_start_time`."""

    def __init__(
        self,
        dag_id: str,
        execution_dates: list[datetime],
        trigger_start_time: datetime,
        states: list[str] | None = None,
        task_id: str | None = None,
        poll_interval: float = 2,
    ) -> None:
        super().__init__()
        self.dag_id = dag_id
        self.execution_dates = execution_dates
        self.trigger_start_time = trigger_start_time
        self.states = states or ["success"]
        self.task_id = task_id
        self.poll_interval = poll_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        names = ("dag_id", "execution_dates", "trigger_start_time", "states", "task_id", "poll_interval")
        return "airflow.triggers.external_task.TaskStateTrigger", {name: getattr(self, name) for name in names}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while timezone.utcnow() < self.trigger_start_time + timedelta(minutes=1):
            if await asyncio.to_thread(self._count) == len(self.execution_dates):
                yield TriggerEvent({"status": "success"})
                return
            await asyncio.sleep(self.poll_interval)
        yield TriggerEvent({"status": "timeout"})

    def _count(self) -> int:
        if not self.task_id or not self.execution_dates:
            return 0
        return TaskInstance.get_ti_count(
            self.dag_id, task_ids=[self.task_id], logical_dates=self.execution_dates, states=state_names(self.states)
        )
