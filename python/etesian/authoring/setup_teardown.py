"""`with teardown.as_teardown(setups=setup):` puts the tasks made inside it between the two."""

from __future__ import annotations

from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any

from etesian.authoring.edges import cross_downstream
from etesian.authoring.errors import BadUse, BadValue, DagError

if TYPE_CHECKING:
    from etesian.authoring.node import DependencyMixin
    from etesian.authoring.operator import BaseOperator


class _Block:
    def __init__(self, tasks: Sequence[BaseOperator]) -> None:
        if not tasks or not all(task.is_setup or task.is_teardown for task in tasks):
            raise BadUse(
                "only setup tasks or teardown tasks can open a with-block", "call as_setup() or as_teardown() first"
            )
        if len({bool(task.is_setup) for task in tasks}) > 1:
            raise BadValue("only setup tasks or teardown tasks can open a with-block, and not both at once")
        first = tasks[0]
        self.setups = list(tasks) if first.is_setup else _nearest(first, setups=True)
        self.teardowns = list(tasks) if first.is_teardown else _nearest(first, setups=False)
        self.members: list[BaseOperator] = []
        self.takes_new_tasks = True


def _nearest(start: BaseOperator, setups: bool) -> list[BaseOperator]:
    """The setups before a teardown, or the teardowns after a setup, that are the fewest edges away."""
    seen = {start.task_id}
    ring = start.get_direct_relatives(upstream=setups)
    while ring:
        if found := [task for task in ring if (task.is_setup if setups else task.is_teardown)]:
            return found
        seen.update(task.task_id for task in ring)
        neighbours = (other for task in ring for other in task.upstream_list + task.downstream_list)
        ring = list({other.task_id: other for other in neighbours if other.task_id not in seen}.values())
    return []


def _without(tasks: list[BaseOperator], shared: list[BaseOperator]) -> list[BaseOperator]:
    shared_ids = {task.task_id for task in shared}
    return [task for task in tasks if task.task_id not in shared_ids]


class SetupTeardownBlocks:
    def __init__(self) -> None:
        self.blocks: list[_Block] = []

    def open(self, tasks: Sequence[BaseOperator]) -> SetupTeardownBlocks:
        self.blocks.append(_Block(tasks))
        return self

    def note_new_task(self, task: BaseOperator) -> None:
        if self.blocks and self.blocks[-1].takes_new_tasks:
            self.blocks[-1].members.append(task)

    def add_task(self, task: DependencyMixin) -> None:
        """Takes in a task that was made outside the block."""
        if not self.blocks:
            raise DagError("add_task() only works inside the with-block of a setup or a teardown")
        self.blocks[-1].members.extend(task.roots)

    def close(self) -> None:
        block = self.blocks.pop()
        # A block with no setups of its own uses those of the nearest block around it, and likewise for teardowns.
        setups_around = next((outer.setups for outer in reversed(self.blocks) if outer.setups), [])
        teardowns_around = next((outer.teardowns for outer in reversed(self.blocks) if outer.teardowns), [])
        if work := [task for task in block.members if not task.is_setup and not task.is_teardown]:
            firsts = [task for task in work if not task.upstream_task_ids] or work[:1]
            lasts = [task for task in work if not task.downstream_task_ids] or work[-1:]
            cross_downstream(block.setups or setups_around, firsts)
            cross_downstream(lasts, block.teardowns or teardowns_around)
        cross_downstream(setups_around, _without(block.setups, setups_around))
        cross_downstream(_without(block.teardowns, teardowns_around), teardowns_around)
        if self.blocks:
            # As in Airflow, a task made after an inner block has ended is in neither block.
            self.blocks[-1].takes_new_tasks = False


SetupTeardownContext = SetupTeardownBlocks()


class ContextWrapper(list[Any]):
    """Lets a list of setups or of teardowns open a with-block."""

    def __enter__(self) -> SetupTeardownBlocks:
        return SetupTeardownContext.open([task for member in self for task in member.roots])

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        SetupTeardownContext.close()


context_wrapper = ContextWrapper
