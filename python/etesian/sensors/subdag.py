"""Airflow 2's SubDagOperator, which starts a run of another DAG for its own run's date, and waits for it."""

from __future__ import annotations

import json
from enum import Enum
from typing import TYPE_CHECKING, Any

from etesian import dialect
from etesian.authoring.errors import DagError
from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime.dag_run import DagRun
from etesian.runtime.records import write_instant
from etesian.sensors.base import BaseSensorOperator
from etesian.states import DagRunState, State

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.runtime.context import Context


class SkippedStatePropagationOptions(Enum):
    ALL_LEAVES = "all_leaves"
    ANY_LEAF = "any_leaf"


class SubDagOperator(BaseSensorOperator):
    def __init__(
        self,
        *,
        subdag: DAG,
        session: Any = None,
        conf: dict[str, Any] | None = None,
        propagate_skipped_state: SkippedStatePropagationOptions | None = None,
        executor: Any = None,
        poke_interval: Any = None,
        **kwargs: Any,
    ) -> None:
        """Airflow 1.10 took an `executor`. As in Airflow 2, the SubDAG's tasks run where all others do."""
        dialect.note_removed_name("SubDagOperator")
        # A look costs little while the process stays, so Airflow's minute between two would only be a delay.
        usual = 60 if kwargs.get("mode") == "reschedule" else 0.5
        super().__init__(poke_interval=usual if poke_interval is None else poke_interval, **kwargs)
        if not self._dag:
            raise DagError(f"SubDagOperator {self.task_id!r} is in no DAG", "give it `dag`, or use `with DAG(...)`")
        if subdag.dag_id != (wanted := f"{self.dag_id}.{kwargs['task_id']}"):
            raise DagError(f"the SubDAG of task {self.task_id!r} has the id {subdag.dag_id!r}", f"call it {wanted!r}")
        self.subdag = subdag
        self.conf = conf
        self.propagate_skipped_state = propagate_skipped_state
        self._validate_pool(session)
        vars(subdag).update(is_subdag=True, parent_dag=self._dag, parent_task_id=self.task_id)
        vars(self._dag)["subdags"] = [*self._dag.subdags, subdag, *subdag.subdags]

    def _validate_pool(self, session: Any = None) -> None:
        """Suites mock this by name, so as to need no database."""
        if self.pool != "default_pool" and any(task.pool == self.pool for task in self.subdag.tasks):
            from etesian.runtime.pool import Pool

            if (pool := Pool.get_pool(self.pool)) and pool.slots == 1:
                raise AirflowException(f"{self.task_id!r} takes the only slot of {self.pool!r}, which its SubDAG needs")

    def execute(self, context: Context) -> Any:
        parent = context["dag_run"]
        if parent.logical_date is None:
            raise AirflowException("a SubDAG needs a run that has a logical date")
        # A later poke must not start the failed tasks again.
        if not context["task_reschedule_count"]:
            engine.request(
                "run.trigger",
                dag_id=self.subdag.dag_id,
                logical_date=write_instant(parent.logical_date),
                data_interval_start=write_instant(parent.data_interval_start),
                data_interval_end=write_instant(parent.data_interval_end),
                conf=json.dumps(self.conf or {}),
                for_parent=True,
            )
        super().execute(context)
        run = self._run(context)
        if run.state != DagRunState.SUCCESS:
            raise AirflowException(f"the run {run.run_id!r} of the SubDAG {run.dag_id!r} has failed")
        if self._passes_a_skip_on(run):
            self.skip(context["ti"], self.downstream_list)

    def poke(self, context: Context) -> bool:
        return self._run(context).state in (DagRunState.SUCCESS, DagRunState.FAILED)

    def _run(self, context: Context) -> DagRun:
        for run in DagRun.find(self.subdag.dag_id, logical_date=context["dag_run"].logical_date):
            return run
        raise AirflowException(f"the run of the SubDAG {self.subdag.dag_id!r} has been deleted")

    def _passes_a_skip_on(self, run: DagRun) -> bool:
        if self.propagate_skipped_state is None:
            return False
        leaves = {task.task_id for task in self.subdag.leaves}
        skipped = [ti.state == State.SKIPPED for ti in run.get_task_instances() if ti.task_id in leaves]
        needs_all = SkippedStatePropagationOptions(self.propagate_skipped_state).value == "all_leaves"
        return all(skipped) if needs_all else any(skipped)
