"""Orders a DAG's tasks, or finds the cycle that prevents it."""

from __future__ import annotations

import graphlib
from typing import TYPE_CHECKING

from etesian.authoring.errors import DagError, Place
from etesian.exceptions import AirflowDagCycleException

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_LONGEST_SHOWN = 12


class CycleError(DagError, AirflowDagCycleException):
    def __init__(self, dag_id: str, loop: list[str], place: Place) -> None:
        shown = loop if len(loop) <= _LONGEST_SHOWN else [*loop[: _LONGEST_SHOWN - 2], "...", *loop[-2:]]
        super().__init__(f"Cycle detected in DAG {dag_id!r}: {' >> '.join(shown)}", "remove one of these edges", place)


def in_order(dag: DAG) -> list[BaseOperator]:
    """Each task comes after all that it waits for."""
    sorter = graphlib.TopologicalSorter({task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks})
    try:
        return [dag.get_task(task_id) for task_id in sorter.static_order()]
    except graphlib.CycleError as error:
        loop = error.args[1]
        raise CycleError(dag.dag_id, loop, dag.get_task(loop[0])._defined_at) from None


def check_cycle(dag: DAG) -> None:
    in_order(dag)
