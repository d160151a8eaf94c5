"""Groups of tasks, which prefix their members' ids and can be linked as one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any, cast

from etesian.authoring import arguments
from etesian.authoring.documentation import markdown
from etesian.authoring.errors import BadUse, calling_place
from etesian.authoring.node import DAGNode, DependencyMixin, validate_key
from etesian.authoring.scope import DagContext, TaskGroupContext
from etesian.exceptions import DuplicateTaskIdFound, NodeNotFound, TaskAlreadyInTaskGroup
from etesian.utils.logging_mixin import LoggingMixin
from etesian.values.fields import snapshot

if TYPE_CHECKING:
    from typing_extensions import Self

    from etesian.authoring.dag import DAG
    from etesian.authoring.edges import EdgeModifier
    from etesian.authoring.mapping import MappedTaskGroup
    from etesian.authoring.operator import BaseOperator


class TaskGroup(LoggingMixin, DAGNode):
    """`with TaskGroup("load"):` holds the tasks made inside it. A DAG's root group has no id."""

    def __init__(
        self,
        group_id: str | None,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: Mapping[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        group_display_name: str = "",
        doc_md: str | None = None,
    ) -> None:
        for name, text in (("tooltip", tooltip), ("ui_color", ui_color), ("ui_fgcolor", ui_fgcolor)):
            arguments.converted(arguments.instance_of(str, "a string", optional=True), name, text, str(group_id))
        if group_id is not None:
            _validate_id(group_id)
            parent_group = parent_group or TaskGroupContext.get_current(dag)
        dag = dag or (parent_group.dag if parent_group else DagContext.get_current())
        if dag is None:
            raise BadUse(f"task group {group_id!r} is in no DAG", "make it inside `with DAG(...):`, or give it dag=")
        if parent_group and parent_group.dag is not dag:
            raise BadUse(f"task group {group_id!r} and its parent_group are in different DAGs")
        self.dag: DAG = dag
        self.task_group = parent_group
        self.mapped_group: MappedTaskGroup | None = parent_group.mapped_group if parent_group else None
        self.prefix_group_id = prefix_group_id
        self.default_args: dict[str, Any] = {
            **(parent_group.default_args if parent_group else {}),
            **snapshot(dict(default_args or {})),
        }
        self.tooltip = tooltip
        self.doc_md = markdown(doc_md, dag.folder) if doc_md else doc_md
        self.ui_color = ui_color
        self.ui_fgcolor = ui_fgcolor
        self.group_display_name = group_display_name
        self.children: dict[str, DAGNode] = {}
        self.upstream_task_ids = set()
        self.downstream_task_ids = set()
        self.upstream_group_ids: set[str | None] = set()
        self.downstream_group_ids: set[str | None] = set()
        self._defined_at = calling_place()
        self._group_id = self.group_id = group_id
        if parent_group and group_id is not None:
            self._join(parent_group, group_id, add_suffix_on_collision)

    def _join(self, parent: TaskGroup, name: str, add_suffix: bool) -> None:
        if add_suffix:
            name = self.dag.unused_id(name, parent)
        self._group_id = name
        self.group_id = parent.child_id(name)
        self.dag.claim_id(self.group_id)
        self.dag.task_group_dict[self.group_id] = parent.children[self.group_id] = self

    @classmethod
    def create_root(cls, dag: DAG) -> TaskGroup:
        return cls(None, dag=dag)

    def __enter__(self) -> Self:
        TaskGroupContext.push(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        TaskGroupContext.pop()

    def __repr__(self) -> str:
        return f"<TaskGroup: {self.group_id}>"

    def __iter__(self) -> Iterator[BaseOperator]:
        """The tasks of this group and of those inside it, in the order written."""
        pending: list[DAGNode] = [self]
        while pending:
            node = pending.pop()
            if isinstance(node, TaskGroup):
                pending.extend(reversed(node.children.values()))
            else:
                yield cast("BaseOperator", node)

    iter_tasks = __iter__

    def __getitem__(self, label: str) -> DAGNode:
        if self.child_id(label) not in self.children:
            raise NodeNotFound(f"group {self.group_id!r} has no task or group {label!r}")
        return self.get_child_by_label(label)

    @property
    def node_id(self) -> str:
        return self.group_id or ""

    @property
    def dag_id(self) -> str:
        return self.dag.dag_id

    @property
    def label(self) -> str | None:
        return self.group_display_name or self._group_id

    @property
    def parent_group(self) -> TaskGroup | None:
        return self.task_group

    @property
    def is_root(self) -> bool:
        return self.group_id is None

    @property
    def upstream_join_id(self) -> str:
        """The point at which Airflow's graph gathers the edges into this group."""
        return f"{self.group_id}.upstream_join_id"

    @property
    def downstream_join_id(self) -> str:
        return f"{self.group_id}.downstream_join_id"

    @property
    def used_group_ids(self) -> set[str]:
        """All the ids that are taken in its DAG, the tasks' too."""
        groups = self.dag.task_group_dict.values()
        joins = (each for group in groups for each in (group.upstream_join_id, group.downstream_join_id))
        return {*self.dag.task_dict, *self.dag.task_group_dict, *joins}

    def iter_mapped_task_groups(self) -> Iterator[MappedTaskGroup]:
        """At most one, since mapped groups don't nest."""
        return iter([self.mapped_group] if self.mapped_group else [])

    def get_dag(self) -> DAG:
        return self.dag

    def child_id(self, label: str) -> str:
        return f"{self.group_id}.{label}" if self.prefix_group_id and self.group_id else label

    def get_child_by_label(self, label: str) -> DAGNode:
        return self.children[self.child_id(label)]

    def has_task(self, task: BaseOperator) -> bool:
        return any(member.task_id == task.task_id for member in self)

    def get_task_group_dict(self) -> dict[str | None, TaskGroup]:
        groups = [self]
        for group in groups:
            groups.extend(child for child in group.children.values() if isinstance(child, TaskGroup))
        return {group.group_id: group for group in groups}

    def add(self, task: DependencyMixin) -> DependencyMixin:
        """Takes in a task, which keeps its id. It can leave another group only while some group's block is open."""
        for node in task.roots if isinstance(task, DependencyMixin) and not isinstance(task, DAGNode) else [task]:
            former = node.task_group or self
            if former is not self and not isinstance(node, TaskGroup) and not TaskGroupContext.active:
                raise TaskAlreadyInTaskGroup(node.node_id, former.group_id, self.group_id)
            if self.children.setdefault(node.node_id, node) is not node:
                raise DuplicateTaskIdFound(f"Task id {node.node_id!r} has already been added to the DAG")
            if node.task_group and node.task_group is not self:
                node.task_group.children.pop(node.node_id, None)
            node.task_group = self
        return task

    @property
    def roots(self) -> list[BaseOperator]:
        inside = {task.task_id: task for task in self}
        return [task for task in inside.values() if inside.keys().isdisjoint(task.upstream_task_ids)]

    @property
    def leaves(self) -> list[BaseOperator]:
        """The last tasks that are not teardowns, so that what follows the group does not wait for its cleaning up."""
        inside = {task.task_id: task for task in self}

        last = [task for task in inside.values() if inside.keys().isdisjoint(task.downstream_task_ids)]
        found = {task.task_id: task for task in last}
        for teardown in last:
            for task in teardown.upstream_list if teardown.is_teardown else ():
                if task.task_id not in inside or task.task_id in found or task.is_setup:
                    continue
                if task.is_teardown or all(
                    inside[each].is_teardown for each in task.downstream_task_ids & inside.keys()
                ):
                    found[task.task_id] = task
                    last.append(task)
        return [task for task in last if not task.is_teardown]

    def topological_sort(self) -> list[DAGNode]:
        """The direct children, each after those that it depends on."""
        order = {task.task_id: place for place, task in enumerate(self.dag.topological_sort())}
        return sorted(self.children.values(), key=lambda node: min((order[t.task_id] for t in node.roots), default=0))

    def hierarchical_alphabetical_sort(self) -> list[DAGNode]:
        """The direct children by id, groups first."""
        return sorted(self.children.values(), key=lambda node: (not isinstance(node, TaskGroup), node.node_id))

    def get_roots(self) -> Iterator[BaseOperator]:
        return iter(self.roots)

    def get_leaves(self) -> Iterator[BaseOperator]:
        return iter(self.leaves)

    def _ends(self, upstream: bool) -> list[BaseOperator]:
        if upstream:
            return self.roots
        # An empty group hands on what came before it, so that `a >> empty >> b` keeps its order.
        group: TaskGroup | None = self
        while group:
            if found := group.leaves or group.upstream_list:
                return found
            group = group.parent_group
        return []

    def _link(self, others: list[DependencyMixin], upstream: bool, label: EdgeModifier | None) -> None:
        lasts = [] if upstream else self._ends(upstream)
        super()._link(others, upstream, label)
        for other in others:
            # In `self >> empty >> b`, the empty group needs our last tasks in order to link them to b.
            for task in lasts if isinstance(other, TaskGroup) else ():
                other.update_relative(task)
            self.update_relative(other, upstream)

    def update_relative(self, other: DependencyMixin, upstream: bool = True) -> None:
        if isinstance(other, TaskGroup):
            (self.upstream_group_ids if upstream else self.downstream_group_ids).add(other.group_id)
        else:
            self.get_direct_relative_ids(upstream).update(task.task_id for task in other.roots)


def _validate_id(name: str) -> None:
    validate_key(name, 200)
    if "." in name:
        raise ValueError(f"the group id {name!r} has a dot, which separates a group from its members")
