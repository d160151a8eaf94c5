"""Airflow 2's SubDagOperator, which loads and then fails with the reason."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any

from etesian import dialect
from etesian.exceptions import AirflowException
from etesian.operators.unrunnable import Unrunnable
from etesian.sensors.base import BaseSensorOperator

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG


class SkippedStatePropagationOptions(Enum):
    ALL_LEAVES = "all_leaves"
    ANY_LEAF = "any_leaf"


class SubDagOperator(Unrunnable, BaseSensorOperator):
    _refusal = ("SubDagOperator is not supported", "put the tasks in a TaskGroup")

    def __init__(
        self,
        *,
        subdag: DAG,
        session: Any = None,
        conf: dict[str, Any] | None = None,
        propagate_skipped_state: SkippedStatePropagationOptions | None = None,
        executor: Any = None,
        **kwargs: Any,
    ) -> None:
        dialect.note_removed_name("SubDagOperator")
        super().__init__(**kwargs)
        self.subdag = subdag
        self.conf = conf
        self.propagate_skipped_state = propagate_skipped_state
        self._validate_pool(session)
        # It is written with its parent's schedule, on which Airflow never starts it by itself.
        vars(subdag).update(is_subdag=True, parent_dag=self._dag, schedule=None)
        if self._dag:
            vars(self._dag)["subdags"] = [*self._dag.subdags, subdag, *subdag.subdags]

    def _validate_pool(self, session: Any = None) -> None:
        """Suites mock this by name, so as to need no database."""
        if self.pool != "default_pool" and any(task.pool == self.pool for task in self.subdag.tasks):
            from etesian.runtime.pool import Pool

            if (pool := Pool.get_pool(self.pool)) and pool.slots == 1:
                raise AirflowException(f"{self.task_id!r} takes the only slot of {self.pool!r}, which its SubDAG needs")
