"""The helpers of `airflow.utils.sqlalchemy` that users' queries have a use for."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa


def get_dialect_name(session: Any) -> str:
    return str(session.get_bind().dialect.name)


def nulls_first(col: Any, session: Any) -> Any:
    """Of the databases that Airflow takes, only PostgreSQL sorts them last."""
    return sa.nulls_first(col) if get_dialect_name(session) == "postgresql" else col


def tuple_in_condition(columns: tuple[Any, ...], collection: Any, *, session: Any = None) -> Any:
    return sa.tuple_(*columns).in_(collection)


def with_row_locks(query: Any, session: Any, **options: Any) -> Any:
    return query.with_for_update(**options)
