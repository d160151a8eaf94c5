"""Choosing which downstream tasks run. The choice is recorded here; the engine does the skipping."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from etesian import dialect
from etesian.authoring.mapping import skipped_by_instance
from etesian.authoring.operator import BaseOperator
from etesian.exceptions import AirflowException, DownstreamTasksSkipped
from etesian.operators.editions import is_airflow_3
from etesian.runtime.context import Context, get_current_context
from etesian.utils.logging_mixin import LoggingMixin

XCOM_SKIPMIXIN_KEY = "skipmixin_key"
XCOM_SKIPMIXIN_SKIPPED = "skipped"
XCOM_SKIPMIXIN_FOLLOWED = "followed"

Choice = str | Iterable[str] | None


class SkipMixin(LoggingMixin):
    def skip(self, *args: Any, tasks: Iterable[Any] | None = None, ti: Any = None, **run: Any) -> None:
        """Skips `tasks`. Called as `skip(ti, tasks)`, or as in Airflow 2: `skip(dag_run, execution_date, tasks)`."""
        if unknown := run.keys() - {"dag_run", "execution_date", "map_index", "session"}:
            raise TypeError(f"skip() has no argument {min(unknown)!r}")
        if tasks is None:
            tasks = args[1] if len(args) == 2 else args[2]
        if ti is None:
            ti = args[0] if args and hasattr(args[0], "xcom_push") else get_current_context()["ti"]
        task_ids = [task.task_id for task in tasks if isinstance(task, BaseOperator)]
        if task_ids:
            # The record lets a cleared task be skipped again, which takes a task to have skipped it.
            if hasattr(self, "task_id"):
                ti.xcom_push(key=XCOM_SKIPMIXIN_KEY, value={XCOM_SKIPMIXIN_SKIPPED: task_ids})
            _skip(ti, task_ids, task_ids)

    @staticmethod
    def skip_all_except(ti: Any, branch_task_ids: Choice) -> None:
        """Skips the direct children that are neither chosen nor downstream of a chosen task."""
        dag = ti.task.dag
        chosen = _as_ids(branch_task_ids)
        known = set(dag.task_ids)
        for task_id in chosen:
            if task_id not in known:
                raise AirflowException(f"the branch chose {task_id!r}, which is not a task{_hint(task_id, known)}")
        followed = set(chosen).union(*(dag.get_task(each).get_flat_relative_ids(upstream=False) for each in chosen))
        children = sorted(child.task_id for child in ti.task.downstream_list)
        if children:
            decision = {XCOM_SKIPMIXIN_FOLLOWED: [child for child in children if child in followed]}
            ti.xcom_push(key=XCOM_SKIPMIXIN_KEY, value=decision)
            others = [child for child in children if child not in followed]
            _skip(ti, others, [(child, -1) for child in others])


class BranchMixIn(SkipMixin):
    def do_branch(self, context: Context, branches_to_execute: Choice) -> Choice:
        """Follows the given tasks; a group's id stands for its roots."""
        if isinstance(branches_to_execute, Iterator):
            branches_to_execute = list(branches_to_execute)
        self.log.info("Branch into %s", branches_to_execute)
        ti = context["ti"]
        task_ids: list[str] = []
        for name in _as_ids(branches_to_execute):
            groups = ti.task.dag.task_group_dict
            task_ids += [root.task_id for root in groups[name].roots] if name in groups else [name]
        self.skip_all_except(ti, task_ids)
        return branches_to_execute


class BaseBranchOperator(BaseOperator, BranchMixIn):
    """Subclasses define `choose_branch`."""

    inherits_from_skipmixin = True

    def choose_branch(self, context: Context) -> Choice:
        raise NotImplementedError(f"{type(self).__name__} must define choose_branch")

    def execute(self, context: Context) -> Any:
        return self.do_branch(context, self.choose_branch(context))


def _as_ids(choice: object) -> list[str]:
    if choice is None:
        return []
    ids: list[Any] = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    if not all(isinstance(each, str) for each in ids):
        raise AirflowException(f"a branch must choose a task id, several of them or None, not {choice!r}")
    return ids


def _hint(task_id: str, known: set[str]) -> str:
    import difflib

    # Leaving out the group's prefix is the usual mistake.
    in_a_group = sorted(each for each in known if each.endswith(f".{task_id}"))
    near = in_a_group or difflib.get_close_matches(task_id, known, n=1)
    return f"; did you mean {near[0]!r}?" if near else ""


def _skip(ti: Any, skipped: list[str], as_reported: Sequence[str | tuple[str, int]]) -> None:
    if getattr(ti, "dialect", None) not in (2, 3):
        # A test's own stand-in for a task instance, which has no run to skip anything in.
        if skipped and ti.map_index == -1 and is_airflow_3(getattr(ti, "task", None)):
            raise DownstreamTasksSkipped(tasks=as_reported)
    elif ti.map_index >= 0:
        ti.skip(skipped_by_instance(ti.task, skipped))
    elif skipped:
        SkipMixin.logger().info("Skipping tasks %s", skipped)
        if dialect.switch("skipping_ends_the_task", ti.dialect):
            raise DownstreamTasksSkipped(tasks=as_reported)
        ti.skip(skipped)
