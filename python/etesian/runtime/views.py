"""Reads the engine's views, and gives their rows the columns of Airflow's tables."""

from __future__ import annotations

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from etesian.client import engine
from etesian.config.configuration import conf
from etesian.runtime.records import read_instant
from etesian.runtime.scratch import scratch

Row = dict[str, Any]


def read(table: str, **query: Any) -> Iterator[Row]:
    """`query` has the members of `view.read`. Instants stay text, and a column that is left out is null."""
    for page in pages(table, **query):
        yield from page


def pages(table: str, **query: Any) -> Iterator[list[Row]]:
    """A page may be empty. The runs that a test has made by hand come whatever the query, and hide stored ones."""
    shape = _SHAPES[table]
    is_of_runs = table in ("dag_run", "task_instance", "xcom") and not engine.in_job()
    if is_of_runs:
        yield [shape(row) for row in scratch.view(table)]
    after = None
    while True:
        page = engine.request("view.read", view="dag" if table == "dag_tag" else table, after=after, **query)
        rows = [shape(row) for row in page["rows"] if not (is_of_runs and scratch.has(row["dag_id"]))]
        yield [{**row, "name": tag} for row in rows for tag in row["tags"]] if table == "dag_tag" else rows
        if not (after := page["next"]):
            return


def note_on(dag_id: str, run_id: str, task_id: str, map_index: int) -> str | None:
    rows = read("task_instance", dag_id=dag_id, run_id=run_id, one_of={"task_id": [task_id]})
    key = (dag_id, run_id, task_id, map_index)
    return next(
        (row.get("note") for row in rows if (row["dag_id"], row["run_id"], row["task_id"], row["map_index"]) == key),
        None,
    )


def column_of_run(dag_id: str, run_id: str, column: str) -> Any:
    rows = read("dag_run", dag_id=dag_id, run_id=run_id)
    return next((row.get(column) for row in rows if (row["dag_id"], row["run_id"]) == (dag_id, run_id)), None)


def id_of(name: str) -> int:
    """Variables, Connections and pools are stored by name alone, so an id is made from that. It fits in a float."""
    return 1 if name == "default_pool" else int(hashlib.sha256(name.encode(errors="replace")).hexdigest()[:13], 16)


def schedule_from(summary: str | None) -> str | timedelta | None:
    """Airflow 2's `schedule_interval`."""
    if not (found := re.fullmatch(r"(?:(\d+) days?, )?(\d+):(\d\d):([\d.]+)", summary or "")):
        return summary
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


def _times(row: Row) -> Row:
    start, end = row.get("start_date"), row.get("end_date")
    return {
        "duration": (read_instant(end) - read_instant(start)).total_seconds() if start and end else None,
        "updated_at": end or start or row.get("created_at"),
        "execution_date": row["logical_date"],
    }


def _run(row: Row) -> Row:
    is_manual = row["run_type"] in ("manual", "operator_triggered", "asset_materialization")
    by_hand = "cli" if (row.get("origin") or "cli:").startswith("cli:") else "operator"
    by_itself = {"scheduled": "timetable", "backfill": "backfill"}.get(row["run_type"], "asset")
    return {
        "id": id_of(f"{row['dag_id']}/{row['run_id']}"),
        "external_trigger": is_manual and not row.get("is_test"),
        **row,
        **_times(row),
        "queued_at": row.get("created_at"),
        "triggered_by": row.get("triggered_by") or (by_hand if is_manual else by_itself),
    }


def _instance(row: Row) -> Row:
    made = read_instant(row.get("created_at"))
    place = (row["task_id"], row["map_index"], row["try_number"])
    return {
        **row,
        **_times(row),
        # The same as `ti.id`.
        "id": str(
            uuid.uuid5(uuid.NAMESPACE_URL, repr((row["dag_id"], row["run_id"], made and made.timestamp(), *place)))
        ),
        "state": None if row["state"] == "none" else row["state"],
        # A task goes from scheduled straight to running.
        "queued_dttm": row.get("start_date"),
        "rendered_map_index": row.get("map_label"),
    }


def _relative(file: str) -> str:
    return file.removeprefix(os.path.join(conf.get("core", "dags_folder"), ""))


def _dag(row: Row) -> Row:
    summary = None if row["timetable_summary"] == "None" else row["timetable_summary"]
    return {
        **row,
        "description": row["description"] or None,
        "is_subdag": bool(row.get("root_dag_id")),
        "is_stale": not row["is_active"],
        "relative_fileloc": _relative(row["fileloc"]),
        "bundle_name": "dags-folder",
        "owners": ", ".join(row["owners"]),
        "schedule_interval": summary,
        "timetable_summary": summary,
        "next_dagrun": row["next_dagrun_data_interval_start"],
    }


# Secrets come decrypted, which `is_encrypted` tells to code that would decrypt them itself.
_SHAPES: dict[str, Callable[[Row], Row]] = {
    "dag_run": _run,
    "task_instance": _instance,
    "xcom": lambda row: {**row, "execution_date": row["logical_date"]},
    "dag": _dag,
    "dag_tag": lambda row: row,
    "variable": lambda row: {**row, "id": id_of(row["key"]), "val": row.get("value"), "is_encrypted": False},
    "connection": lambda row: {**row, "id": id_of(row["conn_id"]), "is_encrypted": False, "is_extra_encrypted": False},
    "slot_pool": lambda row: {
        **row,
        "id": id_of(row["name"]),
        "pool": row["name"],
        "description": row["description"] or None,
    },
}
