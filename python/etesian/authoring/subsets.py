"""`DAG.partial_subset()`."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG

Selection = str | re.Pattern[str] | Iterable[str]


def subset(
    dag: DAG, selection: Selection, downstream: bool, upstream: bool, direct_upstream: bool, depth: int | None
) -> DAG:
    """A copy with the selected tasks, the relatives asked for, and the setups and teardowns that those need."""
    selected = {dag.task_dict[task_id] for task_id in _matching(dag, selection)}
    below = {each for task in selected if downstream for each in task.get_flat_relatives(upstream=False, depth=depth)}
    above = {each for task in selected if upstream for each in task.get_flat_relatives(upstream=True, depth=depth)}
    kept = selected | below | above
    # Finding a task's setups and teardowns walks the whole graph, so skip it if the DAG has no setup.
    if any(task.is_setup for task in dag.tasks):
        work = (task for task in selected | below if not task.is_setup and not task.is_teardown)
        kept.update(*(task.get_upstreams_only_setups_and_teardowns() for task in work))
    for setup in (task for task in selected | above if task.is_setup):
        kept.update(task for task in setup.downstream_list if task.is_teardown)
    if direct_upstream:
        kept.update(*(task.upstream_list for task in kept))

    part = copy.deepcopy(dag)
    dropped = dag.task_dict.keys() - {task.task_id for task in kept}
    part.task_dict = {task_id: task for task_id, task in part.task_dict.items() if task_id not in dropped}
    groups = part.task_group.get_task_group_dict().values()
    dropped.update(group.node_id for group in groups if all(task.task_id in dropped for task in group))
    for group in groups:
        group.children = {name: child for name, child in group.children.items() if name not in dropped}
        group.upstream_group_ids -= dropped
        group.downstream_group_ids -= dropped
    part.task_group_dict = {name: group for name, group in part.task_group_dict.items() if name not in dropped}
    for node in (*part.tasks, *groups):
        node.upstream_task_ids -= dropped
        node.downstream_task_ids -= dropped
    part.partial = len(kept) < len(dag.task_dict)
    return part


def _matching(dag: DAG, selection: Selection) -> Iterable[str]:
    """Text is a regular expression in Airflow 2, and a part of the id in 3."""
    if not isinstance(selection, str | re.Pattern):
        return dag.task_dict.keys() & set(selection)
    pattern = re.escape(selection) if isinstance(selection, str) and dag.dialect == 3 else selection
    return [task_id for task_id in dag.task_dict if re.search(pattern, task_id)]
