"""The DAG and the task group whose with-blocks are open."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.task_group import TaskGroup

Item = TypeVar("Item")


class _Stack(Generic[Item]):
    def __init__(self) -> None:
        self.open: list[Item] = []

    @property
    def active(self) -> bool:
        return bool(self.open)

    def push(self, item: Item) -> None:
        self.open.append(item)

    def pop(self) -> Item:
        return self.open.pop()


class _DagScope(_Stack["DAG"]):
    def __init__(self) -> None:
        super().__init__()
        self.importing: str | None = None
        """The DAG file being imported."""
        self.registered: list[DAG] = []
        """The DAGs whose with-blocks that file has left, which load even if no global name holds them."""

    def get_current(self) -> DAG | None:
        return self.open[-1] if self.open else None

    get_current_dag = get_current

    def pop(self) -> DAG:
        dag = super().pop()
        if self.importing and dag.auto_register:
            self.registered.append(dag)
        return dag

    push_context_managed_dag, pop_context_managed_dag = _Stack.push, pop


class _GroupScope(_Stack["TaskGroup"]):
    def get_current(self, dag: DAG | None = None) -> TaskGroup | None:
        """The innermost open group, or else the DAG's root group."""
        dag = dag or DagContext.get_current()
        if self.open and (dag is None or self.open[-1].dag is dag):
            return self.open[-1]
        return dag.task_group if dag else None

    get_current_task_group = get_current
    push_context_managed_task_group, pop_context_managed_task_group = _Stack.push, _Stack.pop


DagContext = _DagScope()
TaskGroupContext = _GroupScope()
