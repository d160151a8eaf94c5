"""Clearing and marking the stored runs of a DAG object: `dag.clear()`, and Airflow's `mark_tasks` module."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.errors import Unsupported
from etesian.exceptions import DagRunNotFound
from etesian.runtime import changes
from etesian.runtime.dag_run import DagRun
from etesian.runtime.scratch import scratch
from etesian.states import State

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator
    from etesian.runtime.task_instance import TaskInstance

# Task ids, each perhaps paired with a map index.
Chosen = Collection[str | tuple[str, int]]


def _runs(dag: DAG, session: Any, **which: Any) -> list[DagRun]:
    runs = DagRun.find(dag.dag_id, session=session, **which)
    for run in runs:
        run.dag = dag
    return runs


def _is_among(ti: TaskInstance, chosen: Chosen) -> bool:
    return ti.task_id in chosen or (ti.task_id, ti.map_index) in chosen


def _instances(runs: Iterable[DagRun], chosen: Chosen | None, session: Any) -> list[TaskInstance]:
    every = (ti for run in runs for ti in run.get_task_instances(session=session))
    return [ti for ti in every if chosen is None or _is_among(ti, chosen)]


def _with_relatives(task: BaseOperator, upstream: bool, downstream: bool) -> set[str]:
    directions = [True] * upstream + [False] * downstream
    return {each for direction in directions for each in task.get_flat_relative_ids(upstream=direction)}


def clear_dag(
    dag: DAG,
    task_ids: Chosen | None = None,
    start_date: datetime | None = None,
    end_date: datetime | None = None,
    only_failed: bool = False,
    only_running: bool = False,
    confirm_prompt: bool = False,
    include_subdags: bool = True,
    include_parentdag: bool = True,
    dag_run_state: Any = "queued",
    dry_run: bool = False,
    session: Any = None,
    *,
    run_id: str | None = None,
    exclude_task_ids: Chosen | None = None,
) -> int | list[TaskInstance]:
    if confirm_prompt:
        raise Unsupported("dag.clear(confirm_prompt=True) is not supported: look first with dry_run=True")
    if not (end_date or run_id) and dag.dialect == 2:
        end_date = timezone.utcnow()
    runs = _runs(dag, session, run_id=run_id, logical_start_date=start_date, logical_end_date=end_date)
    states = ["failed", "upstream_failed"] * only_failed + ["running"] * only_running
    tis = [
        ti
        for ti in _instances(runs, dag.task_ids if task_ids is None else task_ids, session)
        if (not states or ti.state in states) and not _is_among(ti, exclude_task_ids or ())
    ]
    if include_subdags and any(ti.operator in ("ExternalTaskMarker", "SubDagOperator") for ti in tis):
        raise Unsupported(
            "dag.clear() does not follow an ExternalTaskMarker or a SubDagOperator into another DAG: "
            "give include_subdags=False, or run `etesian tasks clear`"
        )
    if include_parentdag and getattr(dag, "parent_dag", None):
        raise Unsupported("dag.clear() does not clear a SubDAG's parent: give include_parentdag=False")
    if dry_run:
        return tis
    changes.clear_task_instances(tis, session, dag_run_state=dag_run_state)
    return len(tis)


def clear_task(
    task: BaseOperator,
    start_date: datetime | None = None,
    end_date: datetime | None = None,
    upstream: bool = False,
    downstream: bool = False,
    session: Any = None,
) -> int:
    runs = _runs(task.dag, session, logical_start_date=start_date, logical_end_date=end_date)
    tis = _instances(runs, {task.task_id, *_with_relatives(task, upstream, downstream)}, session)
    changes.clear_task_instances(tis, session)
    return len(tis)


def _run_named(dag: DAG, run_id: str | None, date: datetime | None, session: Any) -> DagRun:
    if bool(run_id) == bool(date):
        raise ValueError("give either a run_id or an execution_date")
    for run in _runs(dag, session, run_id=run_id, logical_date=date):
        return run
    raise DagRunNotFound(f"DAG '{dag.dag_id}' has no run '{run_id or date}'")


def _mark(tis: list[TaskInstance], state: Any, session: Any, alone: bool) -> None:
    stored = [ti for ti in tis if not scratch.has(ti.dag_id, ti.run_id)]
    wanted = changes.plain(state)
    changes.write(
        [changes.of_instance_state(changes.key_of(ti), wanted, alone or wanted == "upstream_failed") for ti in stored],
        [("task_instance", changes.key_of(ti), {"state": wanted}) for ti in stored],
        session,
    )
    for ti in tis:
        ti.set_state(state) if scratch.has(ti.dag_id, ti.run_id) else ti.take_state(state)


def set_state(
    *,
    tasks: Collection[BaseOperator | tuple[BaseOperator, int]],
    run_id: str | None = None,
    execution_date: datetime | None = None,
    upstream: bool = False,
    downstream: bool = False,
    future: bool = False,
    past: bool = False,
    state: Any = "success",
    commit: bool = False,
    session: Any = None,
) -> list[TaskInstance]:
    """Gives the instances that change, or without `commit` those that would."""
    chosen: set[str | tuple[str, int]] = set()
    dag = None
    for each in tasks:
        task = each[0] if isinstance(each, tuple) else each
        dag = task.dag
        chosen |= {(task.task_id, each[1]) if isinstance(each, tuple) else task.task_id}
        chosen |= _with_relatives(task, upstream, downstream)
    if dag is None:
        return []
    runs = [run := _run_named(dag, run_id, execution_date, session)]
    if (past or future) and (date := run.logical_date):
        runs = _runs(dag, session, logical_start_date=None if past else date, logical_end_date=None if future else date)
    tis = [ti for ti in _instances(runs, chosen, session) if ti.state != state]
    if commit:
        _mark(tis, state, session, alone=True)
    return tis


def set_task_instance_state(
    dag: DAG,
    *,
    task_id: str,
    state: Any,
    map_indexes: Collection[int] | None = None,
    commit: bool = True,
    session: Any = None,
    **which: Any,
) -> list[TaskInstance]:
    """As the UI's buttons do, it also clears the failed tasks below."""
    task = dag.get_task(task_id)
    tasks: list[Any] = [task] if map_indexes is None else [(task, index) for index in map_indexes]
    tis = set_state(tasks=tasks, state=state, session=session, **which)
    if commit:
        _mark(tis, state, session, alone=False)
    return tis


def _set_dag_run_state(
    state: str,
    *,
    dag: DAG,
    run_id: str | None = None,
    execution_date: datetime | None = None,
    commit: bool = False,
    session: Any = None,
) -> list[TaskInstance]:
    run = _run_named(dag, run_id, execution_date, session)
    tis = [] if state == "queued" else run.get_task_instances(session=session)
    changes_all = state == "success" and dag.dialect == 2
    tis = [ti for ti in tis if (ti.state != state if changes_all else ti.state not in State.finished)]
    if commit and scratch.has(run.dag_id, run.run_id):
        raise Unsupported("marking a run made by hand is not supported: call set_state on it and on its tasks")
    if commit:
        change = changes.of_run_state(run.dag_id, run.run_id, state, alone=state == "queued")
        changes.write([change], [("dag_run", (run.dag_id, run.run_id), {"state": state})], session)
    return tis


def set_dag_run_state_to_success(**arguments: Any) -> list[TaskInstance]:
    return _set_dag_run_state("success", **arguments)


def set_dag_run_state_to_failed(**arguments: Any) -> list[TaskInstance]:
    return _set_dag_run_state("failed", **arguments)


def set_dag_run_state_to_queued(**arguments: Any) -> list[TaskInstance]:
    return _set_dag_run_state("queued", **arguments)
