"""Helpers that set many dependencies at once, and labels for edges."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from etesian.authoring.node import DAGNode, DependencyMixin, as_nodes

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


class EdgeModifier(DependencyMixin):
    """The middle of `a >> Label("why") >> b`. It holds one side until it learns the other."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self._before: list[DependencyMixin] = []
        self._after: list[DependencyMixin] = []

    @property
    def roots(self) -> list[BaseOperator]:
        return []

    @property
    def leaves(self) -> list[BaseOperator]:
        return []

    def add_edge_info(self, dag: DAG, upstream_id: str, downstream_id: str) -> None:
        dag.set_edge_info(upstream_id, downstream_id, {"label": self.label})

    def update_relative(self, other: DependencyMixin, upstream: bool = True) -> None:
        for task in other._ends(not upstream):
            self._link([task], upstream, None)

    def _link(self, others: list[DependencyMixin], upstream: bool, label: EdgeModifier | None) -> None:
        if any(isinstance(other, EdgeModifier) for other in others):
            raise TypeError("a label cannot be linked to another label")
        (self._before if upstream else self._after).extend(others)
        waiting = self._after if upstream else self._before
        if len({id(_owner(node)) for node in self._before + self._after}) > 1:
            # In Airflow, a labelled edge that crosses a group's border belongs to the whole group.
            waiting = [_enclosing_group(node) for node in waiting]
        for node in waiting:
            node._link(others, upstream, self)


def _owner(node: DependencyMixin) -> DAGNode | None:
    return (node if isinstance(node, DAGNode) else node.roots[0]).task_group


def _enclosing_group(node: DependencyMixin) -> DependencyMixin:
    group = node.task_group if isinstance(node, DAGNode) else None
    return node if group is None or group.is_root else group


def Label(label: str) -> EdgeModifier:
    return EdgeModifier(label)


def chain(*tasks: DependencyMixin | Sequence[DependencyMixin]) -> None:
    """Links each argument to the next. Two lists in a row are linked pair by pair."""
    for before, after in pairwise(tasks):
        if isinstance(before, DependencyMixin):
            before.set_downstream(after)
        elif isinstance(after, DependencyMixin):
            after.set_upstream(before)
        elif len(as_nodes(before)) != len(as_nodes(after)):
            raise ValueError(
                f"chain() links neighbouring lists pair by pair, but they have {len(before)} and {len(after)} members; "
                "chain_linear() links all to all"
            )
        else:
            for first, second in zip(before, after, strict=True):
                first.set_downstream(second)


def cross_downstream(
    from_tasks: Sequence[DependencyMixin], to_tasks: DependencyMixin | Sequence[DependencyMixin]
) -> None:
    for task in from_tasks:
        task.set_downstream(to_tasks)


def chain_linear(*elements: DependencyMixin | Sequence[DependencyMixin]) -> None:
    """Links every member of each argument to every member of the next."""
    stages = [as_nodes(element) for element in elements]
    if any(isinstance(node, EdgeModifier) for stage in stages for node in stage):
        raise ValueError("chain_linear() takes no labels")
    if not any(stages[:-1]):
        raise ValueError("chain_linear() has nothing to link; a list of stages needs a * before it")
    for before, after in pairwise(stages):
        cross_downstream(before, after)
