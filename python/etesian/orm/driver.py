"""The DB-API connection under a session.

It has an SQLite database in memory, with Airflow's tables. For each statement it fills them with the rows that the
statement can depend on, as the engine has them now and with this transaction's writes. So no SQL of a user's ever
reaches the engine, and there is no other table for it to see.
"""

from __future__ import annotations

import functools
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from etesian.authoring.errors import Unsupported
from etesian.orm import fetching
from etesian.orm.fetching import Row, key_in
from etesian.orm.narrowing import Source, Statement
from etesian.orm.writes import Key, Writes, refuse
from etesian.runtime.tables import CONNECTION, DAG_RUN, TABLES, VARIABLE, XCOM, Table

# The limits of one statement.
MOST_ROWS = 200_000
MOST_BYTES = 256 << 20
MOST_SECONDS = 60.0

# The engine gives these only when asked, since they are large or must be masked.
_VALUES = {(XCOM.name, "value"), (VARIABLE.name, "val"), (CONNECTION.name, "password"), (CONNECTION.name, "extra")}
_VERBS = ("select", "with", "values", "pragma", "insert", "replace", "update", "delete")
_NARROW_IT = "filter by dag_id, and by run_id, state or dates"


@functools.cache
def _schema() -> str:
    types = {"int": "INTEGER", "bool": "INTEGER", "float": "REAL"}
    return "".join(
        f"CREATE TABLE {table.name} ("
        + "".join(
            f'"{name}" {types.get(kind, "TEXT")}{" NOT NULL" * (name in table.key)}, '
            for name, kind in table.types.items()
        )
        + f"UNIQUE ({', '.join(sorted(table.key, key=lambda name: name not in ('dag_id', 'run_id')))}));"
        for table in TABLES.values()
    )


class Budget:
    def __init__(self) -> None:
        self._rows = self._bytes = 0
        self._deadline = time.monotonic() + MOST_SECONDS

    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def spend(self, table: str, rows: list[Row]) -> None:
        self._rows += len(rows)
        self._bytes += sum(len(row.get("value") or row.get("conf") or "") for row in rows)
        if self._rows > MOST_ROWS:
            raise sqlite3.OperationalError(f"the query needs over {MOST_ROWS:,} rows, with {table}: {_NARROW_IT}")
        if self._bytes > MOST_BYTES:
            raise sqlite3.OperationalError(f"the query needs over {MOST_BYTES >> 20} MiB, with {table}: {_NARROW_IT}")
        if self.is_late():
            raise sqlite3.OperationalError(f"the query has taken over {MOST_SECONDS:g} seconds: {_NARROW_IT}")


class Connection:
    def __init__(self) -> None:
        self._local = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False, cached_statements=0)
        self._local.executescript(_schema())
        self._local.set_authorizer(self._note_use)
        self._uses: list[tuple[int, str, str]] = []
        self._savepoints: list[tuple[str, Writes]] = []
        self.writes = Writes()
        # SQLAlchemy uses these two as those of `sqlite3`. No isolation level means that each statement commits.
        self.isolation_level: str | None = ""
        self.create_function = self._local.create_function

    def cursor(self) -> Cursor:
        return Cursor(self)

    def commit(self) -> None:
        writes = self.writes
        self.rollback()
        writes.store()

    def rollback(self) -> None:
        self.writes, self._savepoints = Writes(), []

    def close(self) -> None:
        self._local.close()

    def run(self, sql: str, parameters: Any) -> tuple[sqlite3.Cursor | None, list[Any]]:
        if not isinstance(parameters, Mapping):
            parameters = [_bindable(value) for value in parameters]
        statement = Statement(sql, () if isinstance(parameters, Mapping) else parameters)
        if statement.verb not in _VERBS:
            self._control(sql.lower().replace(";", " ").split())
            return None, []
        columns, written = self._uses_of(sql, parameters)
        for table, column in sorted(columns):
            if column in TABLES[table].unrecorded and column in statement.tested:
                raise Unsupported(f"a query that depends on {table}.{column} is not supported: it is not recorded")
        # A changed Variable or Connection is stored whole.
        if statement.words & {"update", "replace"}:
            columns |= {pair for pair in _VALUES if TABLES[pair[0]] in written}
        mentioned = {source.table.name for source in statement.sources}
        statement.sources += [Source(TABLES[name]) for name in {table for table, _ in columns} - mentioned]
        budget = Budget()
        self._local.execute("BEGIN")
        try:
            self._fill(statement, {table for table, _ in columns & _VALUES}, budget)
            before = {table: self._contents(table) for table in written}
            answer = self._answer(sql, parameters, budget)
            self._record(before)
        finally:
            self._local.rollback()
        if self.isolation_level is None:
            self.commit()
        return answer

    def _control(self, words: list[str]) -> None:
        names = [name for name, _ in self._savepoints]
        if words[:1] == ["savepoint"]:
            self._savepoints.append((words[-1], self.writes.copy()))
        elif words[:2] == ["rollback", "to"] and words[-1] in names:
            self.writes = dict(self._savepoints)[words[-1]].copy()
        elif words[:1] == ["release"] and words[-1] in names:
            del self._savepoints[names.index(words[-1]) :]
        elif words in (["commit"], ["rollback"]):
            getattr(self, words[0])()
        elif words != ["begin"]:
            refuse(f"the statement {' '.join(words[:1]).upper()}")

    def _note_use(self, action: int, table: str | None, column: str | None, *_: object) -> int:
        if table in TABLES:
            self._uses.append((action, table, column or ""))
        return sqlite3.SQLITE_OK

    def _uses_of(self, sql: str, parameters: Any) -> tuple[set[tuple[str, str]], set[Table]]:
        """The columns that the statement reads, and the tables that it writes."""
        self._uses = []
        try:
            self._local.execute(f"EXPLAIN {sql}", parameters).close()
        except sqlite3.OperationalError as error:
            is_of_table = str(error).startswith("no such table")
            hint = f"a session has only {', '.join(sorted(TABLES))}" if is_of_table else "a session takes SQLite's SQL"
            raise sqlite3.OperationalError(f"{error}; {hint}") from None
        return (
            {(table, column) for action, table, column in self._uses if action == sqlite3.SQLITE_READ},
            {TABLES[table] for action, table, _ in self._uses if action != sqlite3.SQLITE_READ},
        )

    def _fill(self, statement: Statement, with_values: set[str], budget: Budget) -> None:
        for source in statement.sources:
            fetching.narrow_by_id(source)
        waiting = sorted(statement.sources, key=lambda source: list(TABLES).index(source.table.name))
        while waiting:
            # The narrowest goes first, since the runs that it finds narrow the tables that it is joined to.
            statement.spread()
            source = max(waiting, key=_narrowness)
            waiting.remove(source)
            table = source.table
            found: dict[str, set[Any]] = {column: set() for column in ("dag_id", "run_id") if column in table.types}
            for page in fetching.pages(source, table.name in with_values, self.writes.changed_columns(table)):
                budget.spend(table.name, page)
                self._insert(table, (seen for row in page if (seen := self.writes.as_seen(table, row))))
                for column, values in found.items():
                    values.update(row[column] for row in page)
            self._insert(table, self.writes.new_rows(table))
            for column, values in found.items():
                source.keep_only(column, values)

    def _insert(self, table: Table, rows: Iterable[Row]) -> None:
        columns = list(table.types)
        # With no ORDER BY, Airflow's runs come in the order in which they were made.
        rowid = "id" if table is DAG_RUN else ""
        self._local.executemany(
            f"INSERT OR IGNORE INTO {table.name} (rowid, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})",
            ((row.get(rowid), *map(row.get, columns)) for row in rows),
        )

    def _answer(self, sql: str, parameters: Any, budget: Budget) -> tuple[sqlite3.Cursor, list[Any]]:
        self._local.set_progress_handler(budget.is_late, 100_000)
        try:
            cursor = self._local.execute(sql, parameters)
            rows = cursor.fetchmany(MOST_ROWS + 1)
        except sqlite3.OperationalError:
            budget.spend("", [])
            raise
        finally:
            self._local.set_progress_handler(None, 0)
        if len(rows) > MOST_ROWS:
            cursor.close()
            raise sqlite3.OperationalError(f"the query gives over {MOST_ROWS:,} rows: {_NARROW_IT}")
        return cursor, rows

    def _contents(self, table: Table) -> dict[Key, Row]:
        rows = (dict(zip(table.types, row, strict=True)) for row in self._local.execute(f"SELECT * FROM {table.name}"))
        return {key_in(table, row): row for row in rows}

    def _record(self, before: dict[Table, dict[Key, Row]]) -> None:
        for table, old in before.items():
            new = self._contents(table)
            # A statement that is refused leaves nothing behind.
            writes = self.writes.copy()
            for key in old | new:
                if old.get(key) != new.get(key):
                    writes.record(table, old.get(key), new.get(key))
            self.writes = writes


def _narrowness(source: Source) -> tuple[bool, bool, int]:
    has_dag = "dag_id" in source.values
    return has_dag and "run_id" in source.values, has_dag, len(source.values) + len(source.bounds)


def _bindable(value: Any) -> Any:
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, datetime):
        return fetching.date_text(value)
    # A state may be a member of an enumeration.
    return str.__str__(value) if isinstance(value, str) else value


class Cursor:
    arraysize = 1
    lastrowid = None

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.description: Any = None
        self.rowcount = -1
        self._rows: Iterator[Any] = iter(())

    def execute(self, sql: str, parameters: Any = ()) -> Cursor:
        cursor, rows = self.connection.run(sql, parameters)
        self.description, self.rowcount = (cursor.description, cursor.rowcount) if cursor else (None, -1)
        self._rows = iter(rows)
        return self

    def executemany(self, sql: str, parameter_lists: Iterable[Any]) -> Cursor:
        self.rowcount = sum(self.execute(sql, parameters).rowcount for parameters in parameter_lists)
        return self

    def __iter__(self) -> Iterator[Any]:
        return self._rows

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return [row for _, row in zip(range(size or self.arraysize), self._rows, strict=False)]

    def fetchall(self) -> list[Any]:
        return list(self._rows)

    def close(self) -> None:
        self._rows = iter(())
