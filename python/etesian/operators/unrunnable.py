"""Tasks that etesian cannot run. They load, so that the rest of their file does, and fail with the reason."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn

from etesian import dialect
from etesian.authoring.decorated import DecoratedOperator
from etesian.authoring.operator import BaseOperator
from etesian.exceptions import AirflowFailException
from etesian.sensors.base import BaseSensorOperator

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG


class Unrunnable(BaseOperator):
    _refusal: tuple[str, str]
    """The cause and the fix, which `check` reports too."""

    def execute(self, context: Any) -> NoReturn:
        raise AirflowFailException(": ".join(self._refusal))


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
        # It is written with its parent's schedule, on which Airflow never starts it by itself.
        vars(subdag).update(is_subdag=True, parent_dag=self._dag, _schedule=None)
        if self._dag:
            vars(self._dag)["subdags"] = [*self._dag.subdags, subdag, *subdag.subdags]


class _StubOperator(Unrunnable, DecoratedOperator):
    custom_operator_name = "@task.stub"
    _refusal = ("@task.stub is not supported", "write the task in Python or C++, or start its program with @task.bash")
