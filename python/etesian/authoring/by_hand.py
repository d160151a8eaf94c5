"""What a team's tests call on a DAG or a task in order to run it by hand."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NoReturn, cast

from etesian import timezone
from etesian.authoring.defaults import argument_names
from etesian.authoring.errors import DagError, Unsupported
from etesian.authoring.scope import DagContext
from etesian.client import engine
from etesian.states import DagRunState, DagRunType

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator
    from etesian.authoring.subsets import Selection
    from etesian.runtime.dag_run import DagRun

_COMMANDS_ON_THE_FILE = ("dags test", "tasks test", "tasks list")
_COMMANDS_ON_THE_HOME = ("dags pause", "dags unpause", "dags list-runs")


def refused(name: str, instead: str) -> Callable[..., NoReturn]:
    def method(*args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(f"{name} is not supported: {instead}")

    return method


class DagByHand:
    """A base of DAG."""

    run = refused("dag.run()", "call dag.test(), or run `etesian backfill create`")
    set_task_group_state = set_dag_runs_state = refused(
        "setting the state of a group or of many runs", "call dag.set_task_instance_state or DagRun.set_state for each"
    )

    def cli(self) -> NoReturn:
        """Takes the script's arguments as a command of etesian's about this DAG, as in `python dag.py dags test`."""
        dag = cast("DAG", self)
        command, rest = " ".join(sys.argv[1:3]), sys.argv[3:]
        if DagContext.importing or engine.in_job():
            raise DagError(
                "dag.cli() was called while the file was loaded", 'put it under `if __name__ == "__main__":`'
            )
        if command not in (*_COMMANDS_ON_THE_FILE, *_COMMANDS_ON_THE_HOME):
            sys.exit(f"usage: {sys.argv[0]} {{{' | '.join(_COMMANDS_ON_THE_FILE + _COMMANDS_ON_THE_HOME)}}} [ARG...]")
        if command in _COMMANDS_ON_THE_FILE:
            rest.append(f"--subdir={os.path.abspath(dag.fileloc)}")
        sys.stdout.flush()
        os.execv(engine.executable(), ["etesian", *command.split(), dag.dag_id, *rest])

    def partial_subset(
        self,
        task_ids: Selection = (),
        include_downstream: bool = False,
        include_upstream: bool = True,
        include_direct_upstream: bool = False,
        depth: int | None = None,
        *,
        task_ids_or_regex: Selection | None = None,
    ) -> DAG:
        from etesian.authoring.subsets import subset

        selection = task_ids if task_ids_or_regex is None else task_ids_or_regex
        return subset(
            cast("DAG", self), selection, include_downstream, include_upstream, include_direct_upstream, depth
        )

    sub_dag = partial_subset

    def create_dagrun(
        self,
        state: str = DagRunState.QUEUED,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        start_date: datetime | None = None,
        external_trigger: bool | None = None,
        conf: dict[str, Any] | None = None,
        run_type: str | None = None,
        session: Any = None,
        *,
        logical_date: datetime | None = None,
        data_interval: tuple[datetime, datetime] | None = None,
        run_after: datetime | None = None,
        triggered_by: Any = None,
    ) -> DagRun:
        """In a task it triggers a real run. Anywhere else the run exists only in this process."""
        from etesian.runtime.dag_run import DagRun
        from etesian.runtime.other_dags import trigger_dag
        from etesian.runtime.scratch import scratch

        dag = cast("DAG", self)
        date: datetime | None = timezone.coerce_datetime(logical_date or execution_date)
        kind = DagRunType(run_type) if run_type else DagRunType.from_run_id(run_id or "")
        if engine.in_job():
            if state in ("success", "failed") or kind != DagRunType.MANUAL or data_interval or run_after:
                raise Unsupported("a task can create only a manual run that starts now, with the schedule's interval")
            return trigger_dag(dag.dag_id, run_id, conf, date, replace_microseconds=False)
        now = timezone.utcnow()
        date = date or (now if dag.dialect == 2 else None)
        if date and not data_interval:
            data_interval = dag.timetable.infer_manual_data_interval(run_after=date)
        run = DagRun(
            dag.dag_id,
            run_id or kind.generate_run_id(date or now),
            logical_date=date,
            data_interval=data_interval,
            run_after=run_after or date or now,
            start_date=start_date or now,
            conf=conf,
            state=state,
            run_type=kind,
            external_trigger=external_trigger,
        )
        run.dag = dag
        scratch.add_run(run)
        return run

    def clear(self, *args: Any, **kwargs: Any) -> Any:
        """Forgets the runs made by hand, if it has any. Otherwise see `clear_dag`."""
        from etesian.authoring.clearing import clear_dag
        from etesian.runtime.scratch import scratch

        dag = cast("DAG", self)
        if scratch.has(dag.dag_id) and not kwargs.get("dry_run"):
            kwargs |= {"dry_run": True, "include_subdags": False}
            count = len(cast("list[Any]", clear_dag(dag, *args, **kwargs)))
            scratch.forget(dag.dag_id)
            return count
        return clear_dag(dag, *args, **kwargs)

    def set_task_instance_state(self, **arguments: Any) -> Any:
        from etesian.authoring.clearing import set_task_instance_state

        return set_task_instance_state(cast("DAG", self), **arguments)

    def sync_to_db(self, *args: Any, **kwargs: Any) -> None:
        """A run made by hand needs no stored DAG, and the engine stores the others itself."""

    def get_tree_view(self) -> str:
        def lines(tasks: list[BaseOperator], depth: int) -> str:
            return "".join(f"{'    ' * depth}{task}\n{lines(task.downstream_list, depth + 1)}" for task in tasks)

        return lines(sorted(cast("DAG", self).roots), 0)

    def tree_view(self) -> None:
        print(self.get_tree_view(), end="")


class TaskByHand:
    """A base of BaseOperator."""

    def clear(self, *args: Any, **kwargs: Any) -> int:
        from etesian.authoring.clearing import clear_task

        return clear_task(cast("BaseOperator", self), *args, **kwargs)

    def run(self, start_date: datetime | None = None, end_date: datetime | None = None, **options: Any) -> Any:
        """Once for each date of the schedule from `start_date` to `end_date`, or else once at `start_date`."""
        from etesian.runtime.scratch import scratch
        from etesian.runtime.task_instance import TaskInstance

        if engine.in_job():
            raise Unsupported("task.run() is for tests: inside a task, call the operator's execute(context)")
        task = cast("BaseOperator", self)
        dag = task.dag
        first = timezone.convert_to_utc(start_date or task.start_date or timezone.utcnow())
        infos = dag.iter_dagrun_infos_between(first, end_date or task.end_date or timezone.utcnow(), align=False)
        intervals: dict[datetime, Any] = {info.logical_date: info.data_interval for info in infos}
        for date, interval in (intervals or {first: None}).items():
            run = scratch.has(dag.dag_id) and dag.get_dagrun(execution_date=date)
            run = run or dag.create_dagrun(state=DagRunState.RUNNING, logical_date=date, data_interval=interval)
            ti = TaskInstance(task, dag_run=run)
            ti.refresh_from_db()
            ti.run(**options)

    @property
    def _BaseOperator__init_kwargs(self) -> dict[str, Any]:
        """By this private name of Airflow's, tests tell an argument that was given from one left at its default."""
        task: Any = self
        defaults = {**task.dag.default_args, **task.task_group.default_args} if task.has_dag() else {}
        names = [*vars(task).get("_given_names", ()), *(argument_names(type(task)) & defaults.keys())]
        return {name: getattr(task, name) for name in names if hasattr(task, name)}

    def dry_run(self) -> Any:
        task = cast("BaseOperator", self)
        for name in task.template_fields:
            task.log.info("Dry run. %s: %s", name, getattr(task, name))
