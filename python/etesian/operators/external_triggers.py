"""The standard triggers that wait for other DAGs."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Collection
from datetime import datetime, timedelta
from typing import Any

from etesian import dialect, timezone
from etesian.runtime.context import running_dialect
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
        self.logical_dates = logical_dates or execution_dates
        self.execution_dates = execution_dates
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
        while not (status := await asyncio.to_thread(self._status)):
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent({"status": status})

    def _status(self) -> str | None:
        for status, states in (("failed", self.failed_states), ("skipped", self.skipped_states)):
            if states and self._count(states, one_decides=True):
                return status
        wanted = len(self.run_ids or self.logical_dates or ())
        return "success" if self._count(self.allowed_states, one_decides=False) == wanted else None

    def _count(self, states: Collection[str] | None, one_decides: bool) -> int:
        """How many runs have all that is awaited in `states`; with `one_decides`, it is 0 only if none has any."""
        names: Any = state_names(states) if states else None
        which: Any = {"dag_id": self.external_dag_id, "logical_dates": self.logical_dates, "run_ids": self.run_ids}
        if task_ids := list(self.external_task_ids or ()):
            count = TaskInstance.get_ti_count(task_ids=task_ids, states=names, **which)
            if one_decides or not count:
                return count
            # The count takes each instance of a mapped task for a task, so with those it says nothing.
            runs = TaskInstance.get_task_states(task_ids=task_ids, **which).values()
            if all(name in task_ids for run in runs for name in run):
                return count // len(task_ids)
            return sum(len(run) >= len(task_ids) and (not names or set(run.values()) <= set(names)) for run in runs)
        if not self.external_task_group_id:
            return TaskInstance.get_dr_count(states=names, **which)
        runs = TaskInstance.get_task_states(task_group_id=self.external_task_group_id, **which).values()
        enough = any if one_decides and dialect.switch("one_task_speaks_for_its_group", running_dialect() or 3) else all
        return sum(bool(run) and (not names or enough(state in names for state in run.values())) for run in runs)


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
        states = await self.validate_count_dags_af_3(len(self.run_ids or self.execution_dates or ()))
        classpath, arguments = self.serialize()
        yield TriggerEvent((classpath, arguments | states))

    async def validate_count_dags_af_3(self, runs_ids_or_dates_len: int = 0) -> dict[str, str]:
        """Waits until so many runs are in `states`, and gives the states of those that are named by id."""
        which: Any = {"dag_id": self.dag_id, "run_ids": self.run_ids, "logical_dates": self.execution_dates}
        which["states"] = state_names(self.states)
        while await asyncio.to_thread(TaskInstance.get_dr_count, **which) != runs_ids_or_dates_len:
            await asyncio.sleep(self.poll_interval)
        return {
            run_id: await asyncio.to_thread(TaskInstance.get_dagrun_state, dag_id=self.dag_id, run_id=run_id)
            for run_id in self.run_ids or ()
        }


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
