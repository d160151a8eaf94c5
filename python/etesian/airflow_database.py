"""Reads an Airflow 2.11 or 3 database for `etesian db import-airflow`, in one read-only transaction.

It is Python because Airflow's formats are: pickles and Fernet tokens. The engine's request comes on descriptor 3, and
records go back there as JSON lines.
"""

import functools
import importlib
import io
import itertools
import json
import pickle
import re
import socket
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NoReturn

from etesian.runtime import xcom_backends

Row = dict[str, Any]

# Airflow's newer task states, and ours that mean the same to the scheduler.
_TASK_STATES = {"awaiting_input": "deferred"}


class Refusal(Exception):
    """Its arguments are the cause and the fix."""


def _require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Refusal(f"this import needs {error.name}", "pip install psycopg2-binary cryptography") from error


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it is a pickle of {module}.{name}")


def _is_plain_pickle(data: bytes) -> bool:
    try:
        return xcom_backends.is_json(_PlainData(io.BytesIO(data)).load())
    except (pickle.UnpicklingError, EOFError, ValueError):
        return False


def _json_text(stored: str | bytes | memoryview, what: str) -> str:
    data = stored.encode() if isinstance(stored, str) else bytes(stored)
    try:
        return json.dumps(_PlainData(io.BytesIO(data)).load()) if data.startswith(b"\x80") else data.decode()
    except (pickle.UnpicklingError, TypeError, ValueError) as error:
        raise Refusal(
            f"{what} is not JSON data: {error}", "delete it in Airflow, or in a copy of the database"
        ) from error


def _instant(value: datetime | str | None) -> str | None:
    """SQLite's are in UTC, with no offset."""
    return value.isoformat() if isinstance(value, datetime) else value and value.replace(" ", "T") + "+00:00"


class Source:
    def __init__(self, database: Row, fernet_keys: str | None) -> None:
        self._keys = [key.strip() for key in (fernet_keys or "").split(",") if key.strip()]
        self._connection: Any
        if "sqlite_uri" in database:
            self._errors: type[Exception] = sqlite3.Error
            self._mark = "?"
            self._connection = sqlite3.connect(database["sqlite_uri"], uri=True)
            self._connection.execute("BEGIN")
        elif match := re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?(://.*)", database["url"]):
            driver = _require("psycopg2")
            self._errors, self._mark = driver.Error, "%s"
            try:
                self._connection = driver.connect("postgresql" + match[1])
            except driver.OperationalError as error:
                raise Refusal(f"cannot connect to Airflow's database: {str(error).splitlines()[0]}", "") from error
            self._connection.set_session("REPEATABLE READ", readonly=True)
            if schema := database["schema"]:
                self._connection.cursor().execute("SELECT set_config('search_path', quote_ident(%s), false)", [schema])
            # As text, so that numbers stay exact.
            extras = _require("psycopg2.extras")
            extras.register_default_json(self._connection, loads=str)
            extras.register_default_jsonb(self._connection, loads=str)
        else:
            raise Refusal("Airflow's database can be read only from SQLite or PostgreSQL", "give its sql_alchemy_conn")

    def rows(self, table: str, **where: str) -> list[Row]:
        tests = " AND ".join(f"{column} = {self._mark}" for column in where) or "TRUE"
        cursor = self._connection.cursor()
        try:
            cursor.execute(f"SELECT * FROM {table} WHERE {tests}", list(where.values()))
        except self._errors as error:
            cause = f"this is no database of Airflow 2.11 or 3: {str(error).splitlines()[0]}"
            raise Refusal(cause, "upgrade an older one with Airflow's own `db migrate`") from error
        return [dict(zip([column[0] for column in cursor.description], row, strict=True)) for row in cursor]

    @functools.cached_property
    def has_state_stores(self) -> bool:
        """Airflow 3.3 added their tables."""
        cursor = self._connection.cursor()
        if self._errors is sqlite3.Error:
            cursor.execute("SELECT count(*) FROM sqlite_master WHERE name = 'task_state_store'")
        else:
            cursor.execute("SELECT to_regclass('task_state_store') IS NOT NULL")
        return bool(cursor.fetchone()[0])

    def secret(self, text: str | None, is_encrypted: bool, what: str) -> str | None:
        if not text or not is_encrypted:
            return text
        fernet = _require("cryptography.fernet")
        try:
            return str(fernet.MultiFernet([fernet.Fernet(key) for key in self._keys]).decrypt(text.encode()).decode())
        except (fernet.InvalidToken, ValueError) as error:
            raise Refusal(
                f"{what} cannot be decrypted", "give Airflow's [core] fernet_key with --fernet-key"
            ) from error


def _pick(row: Row, *columns: str) -> Row:
    return {
        name: _instant(row[name]) if name.endswith(("_date", "_start", "_end", "_at")) else row[name]
        for name in columns
    }


def _run(source: Source, row: Row, keeps_pickles: bool) -> Row:
    key = _pick(row, "dag_id", "run_id")
    where = f"run '{row['run_id']}' of '{row['dag_id']}'"
    is_airflow_2 = "execution_date" in row
    logical_date = _instant(row["execution_date" if is_airflow_2 else "logical_date"])
    run = key | _pick(row, "run_type", "state", "data_interval_start", "data_interval_end", "start_date", "end_date")
    run |= {"partition_key": row.get("partition_key"), "partition_date": _instant(row.get("partition_date"))}
    run["logical_date"] = logical_date
    run["run_after"] = _instant(row.get("run_after")) or run["data_interval_end"] or logical_date
    run["created_at"] = _instant(row["queued_at"]) or run["start_date"] or run["run_after"]
    run["triggering_user_name"] = row.get("triggering_user_name")
    run["clear_number"] = row.get("clear_number")
    # Runs from before Airflow 2.2 have no interval.
    if logical_date and not run["data_interval_start"]:
        run["data_interval_start"] = run["data_interval_end"] = logical_date
    if row["conf"] and (conf := _json_text(row["conf"], f"the conf of {where}")) != "null":
        run["conf"] = conf

    lengths = {(one["task_id"], one["map_index"]): one["length"] for one in source.rows("task_map", **key)}
    columns = "task_id", "map_index", "try_number", "max_tries", "start_date", "end_date", "pool", "pool_slots"
    tasks = [
        key
        | _pick(task, *columns)
        | {"state": _TASK_STATES.get(task["state"], task["state"])}
        | {"retry_decision": _retry_decision(task)}
        | {"length": lengths.get((task["task_id"], task["map_index"]))}
        for task in source.rows("task_instance", **key)
    ]
    xcoms = [
        key
        | _pick(xcom, "task_id", "map_index", "key")
        | {"pushed_at": _instant(xcom["timestamp"]), "value": _xcom_text(xcom, where, keeps_pickles)}
        for xcom in source.rows("xcom", **key)
    ]
    columns_of_state = "task_id", "map_index", "key", "value", "updated_at", "expires_at"
    state = source.rows("task_state_store", **key) if source.has_state_stores else []
    return {
        "run": run,
        "tasks": tasks,
        "xcoms": xcoms,
        "task_state": [key | _pick(row, *columns_of_state) for row in state],
    }


def _retry_decision(task: Row) -> Row | None:
    delay, reason = task.get("retry_delay_override"), task.get("retry_reason")
    is_decided = task["state"] == "up_for_retry" and (delay is not None or reason)
    return {"action": "retry", "delay": delay, "reason": reason} if is_decided else None


def _xcom_text(xcom: Row, where: str, keeps_pickles: bool) -> str:
    value = xcom["value"]
    # SQLite gives a JSON column's numbers back as numbers.
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    if keeps_pickles and not isinstance(value, str) and not _is_plain_pickle(bytes(value)):
        return xcom_backends.text_of_bytes(bytes(value))
    return _json_text(value, f"XCom '{xcom['key']}' of '{xcom['task_id']}' in {where}")


def definitions(source: Source) -> Iterator[Row]:
    for row in source.rows("slot_pool"):
        pool = {"name": row["pool"], "include_deferred": bool(row.get("include_deferred"))}
        yield {"pool": pool | _pick(row, "slots", "description")}
    for row in source.rows("variable"):
        value = source.secret(row["val"], row["is_encrypted"], f"Variable '{row['key']}'")
        yield {"variable": _pick(row, "key", "description") | {"value": value}}
    for row in source.rows("connection"):
        connection = _pick(row, "conn_id", "conn_type", "description", "host", "login", "schema", "port")
        for name, flag in ("password", "is_encrypted"), ("extra", "is_extra_encrypted"):
            connection[name] = source.secret(row[name], row[flag], f"Connection '{row['conn_id']}'")
        yield {"connection": connection}


def asset_state(source: Source) -> Iterator[Row]:
    assets = {row["id"]: row for row in source.rows("asset")} if source.has_state_stores else {}
    for row in source.rows("asset_state_store") if assets else ():
        writer = {name: row[f"last_updated_by_{name}"] for name in ("dag_id", "run_id", "task_id", "map_index")}
        entry = _pick(assets[row["asset_id"]], "name", "uri") | _pick(row, "key", "value", "updated_at")
        entry |= {"writer_kind": row["last_updated_by_kind"], "writer": writer if writer["dag_id"] else None}
        yield {"asset_state": entry}


def histories(source: Source, dag_ids: set[str], chosen: list[str], keeps_pickles: bool) -> Iterator[Row]:
    """`dag_ids` are those that the folder defines. If any are `chosen`, the rest stay with Airflow."""
    dags = {row["dag_id"]: row for row in source.rows("dag")}
    if unknown := [dag_id for dag_id in chosen if dag_id not in dags]:
        raise Refusal(f"Airflow's database has no DAG '{unknown[0]}'", "leave it out of --dag-id")
    for row in (dags[dag_id] for dag_id in dict.fromkeys(chosen or dags)):
        dag_id, dialect = row["dag_id"], 2 if "schedule_interval" in row else 3
        runs = source.rows("dag_run", dag_id=dag_id) if dag_id in dag_ids else []
        last_run = max((run["id"] for run in runs), default=0)
        yield {"dag": dag_id, "is_paused": bool(row["is_paused"]), "dialect": dialect, "last_run": last_run}
        yield from (_run(source, run, keeps_pickles) for run in runs)
        queue = "dataset_dag_run_queue" if dialect == 2 else "asset_dag_run_queue"
        queue = "asset_partition_dag_run" if row.get("timetable_partitioned") else queue
        waiting = source.rows(queue, target_dag_id=dag_id) if dag_id in dag_ids else []
        if any(each.get("created_dag_run_id") is None for each in waiting):
            yield {"has_queued_assets": dag_id}


def main() -> None:
    line = socket.socket(fileno=3)
    line.setblocking(True)
    with line, line.makefile("rw", encoding="utf-8") as engine:
        request = json.loads(engine.readline())
        try:
            source = Source(request["database"], request["fernet_key"])
            first = () if request["only_dags"] else definitions(source)
            then = histories(source, set(request["dag_ids"]), request["chosen"], request["keeps_pickles"])
            for record in itertools.chain(first, then, asset_state(source), [{"end": True}]):
                print(json.dumps(record), file=engine)
        except Refusal as refusal:
            print(json.dumps({"cause": refusal.args[0], "fix": refusal.args[1]}), file=engine)


if __name__ == "__main__":
    main()
