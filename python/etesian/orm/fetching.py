"""Asks the engine for the rows that one mention of a table can depend on."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

from etesian.orm.narrowing import Source
from etesian.runtime import views
from etesian.runtime.tables import Table

Row = dict[str, Any]

# With more DAGs or runs than this, one search with a filter takes fewer requests than one search for each.
_MOST_SEARCHES = 50
_MOST_IN_FILTER = 1000
# For each view of the history, the columns that the engine can filter by: texts, and then instants.
_FILTERS = {
    "dag_run": (
        "dag_id run_id state run_type",
        "logical_date execution_date run_after start_date end_date data_interval_start data_interval_end",
    ),
    "task_instance": ("dag_id run_id task_id state", "logical_date execution_date run_after start_date end_date"),
    "xcom": ("dag_id run_id task_id key", "logical_date execution_date timestamp"),
}
# The engine finds no row by its id, but SQLAlchemy names a row so only once it has read it.
_keys_by_id: dict[tuple[str, Any], tuple[Any, ...]] = {}


def date_text(value: datetime) -> str:
    """As SQLAlchemy keeps a datetime in SQLite."""
    in_utc = value.astimezone(timezone.utc) if value.tzinfo else value
    return in_utc.replace(tzinfo=None).isoformat(" ", "microseconds")


def key_in(table: Table, row: Row) -> tuple[Any, ...]:
    return tuple(row[column] for column in table.key)


def narrow_by_id(source: Source) -> None:
    keys = [_keys_by_id.get((source.table.name, each)) for each in source.values.get("id", [None])]
    if all(keys):
        for at, column in enumerate(source.table.key):
            source.keep_only(column, {key[at] for key in keys if key})


def pages(source: Source, with_values: bool, changed: set[str]) -> Iterator[list[Row]]:
    """`changed` has the columns in which the session sees other values than the engine has."""
    table = source.table
    if not all(source.values.values()):
        return
    dates = [column for column, kind in table.types.items() if kind == "date"]
    has_id = table.types.get("id") == "int"
    for query in _queries(source, changed):
        for page in views.pages(table.name, with_values=with_values, **query):
            for row in page:
                for column in dates:
                    if text := row.get(column):
                        row[column] = f"{text[:10]} {text[11:19]}{text[19:26] if text[19] == '.' else '.000000'}"
                if has_id:
                    _keys_by_id[table.name, row["id"]] = key_in(table, row)
            yield page


def _queries(source: Source, changed: set[str]) -> list[Row]:
    table = source.table
    known = {
        column: sorted(values)
        for column, values in source.values.items()
        if column not in changed and len(values) <= _MOST_IN_FILTER
    }
    if table.name not in _FILTERS:
        names = known.get(table.key[-1])
        return [{"one_of": {"key": names}} if names else {}]
    texts, instants = (words.split() for words in _FILTERS[table.name])
    one_of = {column: known[column] for column in texts if column in known}
    between = {}
    for column in instants:
        if column not in changed and (ends := _ends(source, column)):
            between["logical_date" if column == "execution_date" else column] = ends
    searches: list[Row] = [{}]
    for column in ("dag_id", "run_id"):
        if not 0 < len(searches) * len(one_of.get(column, ())) <= _MOST_SEARCHES:
            break
        searches = [{**each, column: name} for each, name in itertools.product(searches, one_of.pop(column))]
    return [{**each, "one_of": one_of, "between": between} for each in searches]


def _ends(source: Source, column: str) -> list[str] | None:
    """Instants between which are all those whose text meets the column's conditions."""
    bounds = [(sign, text) for name, sign, text in source.bounds if name == column]
    if values := source.values.get(column):
        bounds += [(">=", min(values)), ("<=", max(values))]
    spans = [(sign, span) for sign, text in bounds if (span := _span(text))]
    if not spans:
        return None
    first = max((span[0] for sign, span in spans if sign[0] == ">"), default=datetime(1, 1, 1))
    last = min((span[1] for sign, span in spans if sign[0] == "<"), default=datetime(9999, 12, 31, 23, 59, 59))
    return [f"{end.isoformat()}+00:00" for end in (first, last)]


def _span(text: str) -> tuple[datetime, datetime] | None:
    """Where this text sorts among those of instants: at one of them, or else somewhere in its day."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}", text):
            return (exact := datetime.fromisoformat(text)), exact
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return (day := datetime.fromisoformat(text[:10])), day + timedelta(days=1)
    except (ValueError, OverflowError):
        pass
    return None
