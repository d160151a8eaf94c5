"""A transaction's writes: what they mean to the engine, and how the session sees them until it commits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

from etesian.authoring.errors import Unsupported
from etesian.client import engine
from etesian.orm.fetching import Row, key_in
from etesian.runtime import changes, tables, views
from etesian.runtime.changes import Change
from etesian.runtime.scratch import scratch
from etesian.runtime.tables import CONNECTION, DAG, DAG_RUN, POOL, TASK_INSTANCE, VARIABLE, XCOM, Table

Key = tuple[Any, ...]

_CONNECTION_FIELDS = ("conn_id", "conn_type", "description", "host", "schema", "login", "password", "port", "extra")


def refuse(write: str) -> NoReturn:
    raise Unsupported(f"{write} is not supported: {tables.WHAT_CAN_BE_WRITTEN}")


class Writes:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        # By table and key, the columns that differ from the engine's; None for a row that is deleted.
        self._patches: dict[tuple[str, Key], Row | None] = {}
        # Whole rows, of the tables that can have new ones.
        self._put: dict[tuple[str, Key], Row] = {}
        # For runs that a test has made by hand, where any write works.
        self._by_hand: list[tuple[str, Row, Row | None]] = []

    def copy(self) -> Writes:
        copy = Writes()
        vars(copy).update({name: value.copy() for name, value in vars(self).items()})
        return copy

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def patch(self, table: str, key: Key, columns: Row | None) -> None:
        self._patches[table, key] = columns and {**(self._patches.get((table, key)) or {}), **columns}

    def changed_columns(self, table: Table) -> set[str]:
        return {column for (name, _), patch in self._patches.items() if name == table.name for column in patch or ()}

    def new_rows(self, table: Table) -> Iterator[Row]:
        return (row for (name, _), row in self._put.items() if name == table.name)

    def as_seen(self, table: Table, row: Row) -> Row | None:
        if not self._patches:
            return row
        patch = self._patches.get((table.name, key_in(table, row)), {})
        is_orphan = table in (TASK_INSTANCE, XCOM) and self._is_deleted_run(row)
        return None if patch is None or is_orphan else row | patch

    def _is_deleted_run(self, row: Row) -> bool:
        return self._patches.get((DAG_RUN.name, key_in(DAG_RUN, row)), {}) is None

    def record(self, table: Table, old: Row | None, new: Row | None) -> None:
        """One row has been added, changed or deleted."""
        row = new or old or {}
        key = key_in(table, row)
        if table in (VARIABLE, CONNECTION, POOL):
            self.changes.append(_of_definition(table, key[0], new))
            self.patch(table.name, key, None)
            self._put.pop((table.name, key), None)
            if new:
                self._put[table.name, key] = {**new, "id": views.id_of(key[0])}
            return
        if old is None:
            refuse(f"adding a row to {table.name}")
        changed = new and {column: value for column, value in new.items() if value != old[column]}
        if "run_id" in row and not engine.in_job() and scratch.has(row["dag_id"], row["run_id"]):
            self._by_hand.append((table.name, dict(zip(table.key, key, strict=True)), changed))
        elif changed:
            self.changes += _of_update(table, row, changed)
        elif table is DAG_RUN:
            self.changes.append({"delete_run": {"run": _run_of(row), "even_if_running": True}})
        elif table in (TASK_INSTANCE, XCOM):
            self.changes.append({"goes_with_run": (table.name, _run_of(row))})
        else:
            refuse(f"deleting from {table.name}")
        self.patch(table.name, key, changed)

    def store(self) -> None:
        # A clean-up often deletes a run's XComs and task instances first, and then the run.
        for table, run in (change["goes_with_run"] for change in self.changes if "goes_with_run" in change):
            if not self._is_deleted_run(run):
                refuse(f"deleting from {table}, unless the same commit deletes the run,")
        changes.send([change for change in self.changes if "goes_with_run" not in change])
        for table, key, changed in self._by_hand:
            scratch.change(table, key, changed)


def _run_of(row: Row) -> Row:
    return {"dag_id": row["dag_id"], "run_id": row["run_id"]}


def _of_definition(table: Table, name: str, row: Row | None) -> Change:
    if row is None:
        return {"delete_pool": {"name": name}} if table is POOL else {f"delete_{table.name}": name}
    if row["team_name"] is not None:
        refuse(f"setting {table.name}.team_name")
    if table is POOL:
        return changes.of_pool(name, row["slots"], row["description"], row["include_deferred"])
    if table is CONNECTION:
        return {"connection": {column: row[column] for column in _CONNECTION_FIELDS} | {"port": row["port"] or None}}
    return {"variable": {"key": name, "value": row["val"], "description": row["description"]}}


def _of_update(table: Table, row: Row, changed: Row) -> Iterator[Change]:
    for column in changed:
        if not table.allows(column) and not (column in tables.SET_WITH_STATE and "state" in changed):
            refuse(f"changing {table.name}.{column}")
    if table is DAG:
        yield {"pause": {"dag_id": row["dag_id"], "paused": bool(row["is_paused"])}}
    if "note" in changed:
        place = {name: row[name] for name in ("task_id", "map_index") if name in row}
        yield {"note": {"run": _run_of(row), **place, "text": row["note"]}}
    if "state" in changed and table is DAG_RUN:
        yield changes.of_run_state(row["dag_id"], row["run_id"], row["state"])
    elif "state" in changed:
        yield changes.of_instance_state(key_in(table, row), row["state"])
