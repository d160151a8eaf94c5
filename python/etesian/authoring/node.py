"""What `>>` and `<<` work on, and how they join tasks."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from etesian.authoring.errors import BadUse, BadValue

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


class NotATask(TypeError, AttributeError):
    """Airflow raises either, depending on which side of `>>` the stranger is."""


def as_nodes(value: Any) -> list[DependencyMixin]:
    """One side of `>>`, as a list."""
    nodes = list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    for node in nodes:
        if not isinstance(node, DependencyMixin):
            hint = "; call the decorated function to make its task" if callable(node) else ""
            raise NotATask(f"a dependency needs a task, a group or a list of them, not {type(node).__name__}{hint}")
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

    def as_setup(self) -> Self:
        raise NotImplementedError(f"a {type(self).__name__} cannot be a setup; mark a task")

    def as_teardown(self, *, setups: Any = None, on_failure_fail_dagrun: bool | None = None) -> Self:
        raise NotImplementedError(f"a {type(self).__name__} cannot be a teardown; mark a task")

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
        raise BadValue(
            f"neither {first.task_id!r} nor {second.task_id!r} is in a DAG, so they cannot be linked",
            "make them inside `with DAG(...):`, or give them dag=",
        )
    for task in (first, second):
        if not task.has_dag():
            dag.add_task(task)
    if first.dag is not second.dag:
        raise BadUse(
            f"task {first.task_id!r} of {first.dag_id!r} and task {second.task_id!r} of {second.dag_id!r} "
            "cannot be linked, because they are in more than one DAG",
            "wait for another DAG's task with ExternalTaskSensor",
        )
    first.downstream_task_ids.add(second.task_id)
    second.upstream_task_ids.add(first.task_id)
    if label:
        label.add_edge_info(dag, first.task_id, second.task_id)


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

    def get_flat_relative_ids(self, upstream: bool = False, depth: int | None = None) -> set[str]:
        """Every task that can be reached in one direction, over at most `depth` edges."""
        if depth is not None and depth < 0:
            raise ValueError(f"depth must be non-negative, got {depth}")
        found: set[str] = set()
        ring: Sequence[DAGNode] = [self]
        for _ in itertools.count() if depth is None else range(depth):
            if not (fresh := {each for node in ring for each in node.get_direct_relative_ids(upstream)} - found):
                break
            found |= fresh
            ring = self._tasks_named(fresh)
        return found

    def get_flat_relatives(self, upstream: bool = False, depth: int | None = None) -> list[BaseOperator]:
        return self._tasks_named(self.get_flat_relative_ids(upstream, depth))

    def get_upstreams_follow_setups(self, depth: int | None = None) -> Iterator[BaseOperator]:
        """The tasks above, and the teardowns of the setups among them."""
        for task in self.get_flat_relatives(upstream=True, depth=depth):
            yield task
            yield from self._other_teardowns_of(task) if task.is_setup else ()

    def get_upstreams_only_setups(self) -> Iterator[BaseOperator]:
        """The setups in whose scope this is: those above it that have no teardown, or have one below it."""
        below = self.get_flat_relative_ids(upstream=False)
        for setup in (task for task in self.get_flat_relatives(upstream=True) if task.is_setup):
            teardowns = {task.task_id for task in setup.downstream_list if task.is_teardown}
            if not teardowns or teardowns & below:
                yield setup

    def get_upstreams_only_setups_and_teardowns(self) -> Iterator[BaseOperator]:
        for setup in self.get_upstreams_only_setups():
            yield from (setup, *self._other_teardowns_of(setup))

    def _other_teardowns_of(self, setup: BaseOperator) -> list[BaseOperator]:
        return [task for task in setup.downstream_list if task.is_teardown and task.node_id != self.node_id]

    def _tasks_named(self, task_ids: Iterable[str]) -> list[BaseOperator]:
        dag = self.get_dag()
        return [dag.task_dict[task_id] for task_id in sorted(task_ids)] if dag else []
