"""What `>>` and `<<` work on, and how they join tasks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from etesian.authoring.errors import DagError

if TYPE_CHECKING:
    from typing_extensions import Self

    from etesian.authoring.dag import DAG
    from etesian.authoring.edges import EdgeModifier
    from etesian.authoring.operator import BaseOperator
    from etesian.authoring.task_group import TaskGroup

Other = TypeVar("Other", bound="DependencyMixin | Sequence[DependencyMixin]")

ID_LEN = 250
_KEY = re.compile(r"[\w.-]+")


def validate_key(key: str, max_length: int = ID_LEN) -> None:
    if not isinstance(key, str):
        raise TypeError(f"an id has to be a string, not {type(key).__name__}: {key!r}")
    if len(key) > max_length:
        raise ValueError(f"the id {key[:30]!r}... has {len(key)} characters; the limit is {max_length}")
    if not _KEY.fullmatch(key):
        raise ValueError(f"the id {key!r} has to be made of letters, digits, dashes, dots and underscores")


def as_nodes(value: Any) -> list[DependencyMixin]:
    """One side of `>>`, as a list."""
    nodes = list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    for node in nodes:
        if not isinstance(node, DependencyMixin):
            hint = "; call the decorated function to make its task" if callable(node) else ""
            raise TypeError(f"a dependency needs a task, a group or a list of them, not {type(node).__name__}{hint}")
    return nodes


class DependencyMixin:
    """A task, a group, a task's result or a label."""

    @property
    def roots(self) -> Sequence[BaseOperator]:
        """The tasks that an incoming edge reaches."""
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence[BaseOperator]:
        """The tasks that an outgoing edge starts from."""
        raise NotImplementedError

    def set_upstream(
        self, task_or_task_list: DependencyMixin | Sequence[DependencyMixin], edge_modifier: EdgeModifier | None = None
    ) -> None:
        self._link(as_nodes(task_or_task_list), True, edge_modifier)

    def set_downstream(
        self, task_or_task_list: DependencyMixin | Sequence[DependencyMixin], edge_modifier: EdgeModifier | None = None
    ) -> None:
        self._link(as_nodes(task_or_task_list), False, edge_modifier)

    def _link(self, others: list[DependencyMixin], upstream: bool, label: EdgeModifier | None) -> None:
        own = self._ends(upstream)
        for other in others:
            other.update_relative(self, not upstream)
            theirs = other.leaves if upstream else other.roots
            for task in own:
                for relative in theirs:
                    _add_edge(*((relative, task) if upstream else (task, relative)), label)

    def _ends(self, upstream: bool) -> Sequence[BaseOperator]:
        return self.roots if upstream else self.leaves

    def update_relative(self, other: DependencyMixin, upstream: bool = True) -> None:
        """Hears that `other` is being linked to this, for those that keep more than the edges."""

    def __rshift__(self, other: Other) -> Other:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: Other) -> Other:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: DependencyMixin | Sequence[DependencyMixin]) -> Self:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: DependencyMixin | Sequence[DependencyMixin]) -> Self:
        self.set_downstream(other)
        return self


def _add_edge(first: BaseOperator, second: BaseOperator, label: EdgeModifier | None) -> None:
    dag = first.get_dag() or second.get_dag()
    if dag is None:
        raise DagError(
            f"neither {first.task_id!r} nor {second.task_id!r} is in a DAG, so they cannot be linked",
            "make them inside `with DAG(...):`, or give them dag=",
        )
    for task in (first, second):
        if not task.has_dag():
            dag.add_task(task)
    if first.dag is not second.dag:
        raise DagError(
            f"task {first.task_id!r} of {first.dag_id!r} and task {second.task_id!r} of {second.dag_id!r} "
            "cannot be linked, because they are in more than one DAG",
            "wait for another DAG's task with ExternalTaskSensor",
        )
    first.downstream_task_ids.add(second.task_id)
    second.upstream_task_ids.add(first.task_id)
    if label:
        dag.set_edge_info(first.task_id, second.task_id, {"label": label.label})


class DAGNode(DependencyMixin):
    """A task or a group."""

    upstream_task_ids: set[str]
    downstream_task_ids: set[str]
    task_group: TaskGroup | None

    @property
    def node_id(self) -> str:
        raise NotImplementedError

    def get_dag(self) -> DAG | None:
        raise NotImplementedError

    def has_dag(self) -> bool:
        return self.get_dag() is not None

    @property
    def upstream_list(self) -> list[BaseOperator]:
        return self._tasks_named(self.upstream_task_ids)

    @property
    def downstream_list(self) -> list[BaseOperator]:
        return self._tasks_named(self.downstream_task_ids)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_named(self.get_direct_relative_ids(upstream))

    def get_flat_relative_ids(self, upstream: bool = False) -> set[str]:
        """Every task that can be reached in one direction."""
        found: set[str] = set()
        pending: list[DAGNode] = [self]
        while pending:
            fresh = pending.pop().get_direct_relative_ids(upstream) - found
            found |= fresh
            pending += self._tasks_named(fresh)
        return found

    def get_flat_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_named(self.get_flat_relative_ids(upstream))

    def _tasks_named(self, task_ids: Iterable[str]) -> list[BaseOperator]:
        dag = self.get_dag()
        return [dag.task_dict[task_id] for task_id in sorted(task_ids)] if dag else []
