"""What policies, listeners and providers ask of a task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from etesian.authoring.mapping import MappedTaskGroup
    from etesian.authoring.operator import BaseOperator


def _has_callback(event: str) -> property:
    return property(lambda task: bool(getattr(task, f"on_{event}_callback")))


class TaskTraits:
    """A base of BaseOperator."""

    # A subclass may make any of these a property, or assign to it.
    is_async: Any = False
    inherits_from_empty_operator: Any = False
    inherits_from_skipmixin: Any = False
    start_from_trigger: Any = False
    start_trigger_args: Any = None

    has_on_execute_callback = _has_callback("execute")
    has_on_failure_callback = _has_callback("failure")
    has_on_retry_callback = _has_callback("retry")
    has_on_skipped_callback = _has_callback("skipped")
    has_on_success_callback = _has_callback("success")
    has_retry_policy = property(lambda task: task.retry_policy is not None)

    def get_needs_expansion(self) -> bool:
        return cast("BaseOperator", self).expansion is not None

    def get_closest_mapped_task_group(self) -> MappedTaskGroup | None:
        return cast("BaseOperator", self).mapped_group

    def iter_mapped_task_groups(self) -> Iterator[MappedTaskGroup]:
        return iter([group] if (group := self.get_closest_mapped_task_group()) else [])

    def iter_mapped_dependants(self) -> Iterator[Any]:
        """The tasks and groups that are mapped over this task's result."""
        task = cast("BaseOperator", self)
        nodes: list[Any] = [each for each in task.downstream_list if each.is_mapped]
        nodes += [group for group in task.dag.task_group_dict.values() if group.mapped_group is group]
        return (node for node in nodes if task in node.iter_mapped_dependencies())

    def unmap(self, resolve: Mapping[str, Any] | None) -> BaseOperator:
        """The operator of one instance, given its expanded arguments. A task that isn't mapped is its own."""
        return cast("BaseOperator", self)

    def expand_start_trigger_args(self, *, context: Any) -> Any:
        return self.start_trigger_args
