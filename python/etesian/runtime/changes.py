"""The changes that users' code can make to what the engine stores: the members of `view.write`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime.model import is_session
from etesian.runtime.scratch import scratch

if TYPE_CHECKING:
    from etesian.runtime.task_instance import TaskInstance

Change = dict[str, Any]
# A table, a row's key in it, and what a session should see in that row until it commits.
Effect = tuple[str, tuple[Any, ...], dict[str, Any]]

# src/loader/view_changes.cpp has the same figure.
_MOST_IN_REQUEST = 100
MARKS = ("success", "failed", "skipped", "upstream_failed")


def write(changes: list[Change], effects: Iterable[Effect], session: Any) -> None:
    """With a session they wait for its commit. Without one they are stored now."""
    if is_session(session):
        session.take_changes(changes, effects)
    else:
        send(changes)


def send(changes: list[Change]) -> None:
    changes = _joined(changes)
    batches = [changes[start : start + _MOST_IN_REQUEST] for start in range(0, len(changes), _MOST_IN_REQUEST)]
    # The engine tries a request's changes out before it makes any, so the first batch needs no trial.
    for batch in batches[1:]:
        engine.request("view.write", changes=batch, dry_run=True)
    for batch in batches:
        engine.request("view.write", changes=batch)


def _joined(changes: list[Change]) -> list[Change]:
    """Makes one command of the marks, or the clears, that follow each other in one run."""
    joined: list[Change] = []
    last = None
    for change in changes:
        ((kind, command),) = change.items()
        parts = {"mark": "marks", "clear": "selections"}.get(kind)
        first = parts and command[parts][0]
        sort = first and (kind, command["alone"], first.get("selection", first)["run"])
        if sort and sort == last:
            joined[-1][kind][parts] += command[parts]
        else:
            joined.append({kind: {**command, parts: list(command[parts])}} if parts else change)
        last = sort
    for command in (change["clear"] for change in joined if "clear" in change):
        # A clear takes one selection for each task.
        by_task: dict[str, Change] = {}
        for part in command["selections"]:
            by_task.setdefault(part["task_ids"][0], {**part, "map_indexes": []})["map_indexes"] += part["map_indexes"]
        command["selections"] = list(by_task.values())
    return joined


def plain(state: Any) -> str | None:
    return None if state is None else str(getattr(state, "value", state))


def key_of(ti: TaskInstance) -> tuple[str, str, str, int]:
    return ti.task_id, ti.dag_id, ti.run_id, ti.map_index


def of_instance_state(key: tuple[Any, ...], state: str | None, alone: bool = True) -> Change:
    """No state clears it. Unless it is `alone`, the change is that of the UI's buttons, which also reopens the run."""
    task_id, dag_id, run_id, map_index = key
    selection = {"run": {"dag_id": dag_id, "run_id": run_id}, "task_ids": [task_id], "map_indexes": [map_index]}
    if state is None:
        return {"clear": {"selections": [selection], "alone": alone}}
    if state not in MARKS:
        raise AirflowException(
            f"setting a task instance's state to '{state}' is not supported: only the scheduler gives that state. "
            f"Use {', '.join(MARKS)} or None, or clear_task_instances"
        )
    return {"mark": {"marks": [{"selection": selection, "state": state}], "alone": alone}}


def of_run_state(dag_id: str, run_id: str, state: str | None, alone: bool = True) -> Change:
    if state not in ("queued", "running", "success", "failed"):
        raise ValueError(f"a run's state cannot be {state!r}")
    # Only the scheduler starts a run, once the DAG's limits allow it.
    wanted = "queued" if state == "running" else state
    return {"mark_run": {"run": {"dag_id": dag_id, "run_id": run_id}, "state": wanted, "alone": alone}}


def of_pool(name: str, slots: int | None, description: str | None, include_deferred: bool | None) -> Change:
    pool = {"name": name, "slots": slots, "description": description, "include_deferred": bool(include_deferred)}
    return {"pool": pool}


def clear_task_instances(
    tis: Iterable[TaskInstance],
    session: Any = None,
    activate_dag_runs: bool | None = None,
    dag: Any = None,
    dag_run_state: Any = "queued",
) -> None:
    """The engine knows each task's retries, so it needs no `dag`."""
    reopens = dag_run_state is not False and activate_dag_runs is not False
    changes: list[Change] = []
    effects: list[Effect] = []
    for ti in sorted(tis, key=lambda ti: (ti.dag_id, ti.run_id)):
        if scratch.has(ti.dag_id, ti.run_id):
            ti.set_state(None)
            continue
        changes.append(of_instance_state(key_of(ti), None, alone=not reopens))
        state = "restarting" if ti.state == "running" else None
        effects.append(("task_instance", key_of(ti), {"state": state}))
        if reopens and ti.dag_run.state in ("success", "failed"):
            effects.append(("dag_run", (ti.dag_id, ti.run_id), {"state": "queued", "start_date": None}))
        ti.take_state(state)
    write(changes, effects, session)
