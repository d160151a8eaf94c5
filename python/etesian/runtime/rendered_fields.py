"""Airflow 2's table of rendered fields, for one use: a task that stores its own again, as each of Cosmos's does.

The task deletes its row and adds a new one. Any other use of the table is refused.
"""

from __future__ import annotations

from typing import Any, NoReturn

from etesian.exceptions import AirflowException
from etesian.runtime.context import get_current_context

_KEY = ("dag_id", "task_id", "run_id")


def _refuse() -> NoReturn:
    raise AirflowException(
        "RenderedTaskInstanceFields is not supported, except for a running task to replace its own: "
        "read rendered fields from the REST API"
    )


class _Column:
    def __init__(self, name: str) -> None:
        self._name = name

    def __eq__(self, value: object) -> Any:
        return self._name, value

    def __hash__(self) -> int:
        return hash(self._name)


class _Columns(type):
    def __getattr__(cls, name: str) -> _Column:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Column(name) if name in (*_KEY, "map_index") else _refuse()


class RenderedTaskInstanceFields(metaclass=_Columns):
    def __init__(self, ti: Any, render_templates: bool = True, rendered_fields: Any = None) -> None:
        if not getattr(ti, "job", None) or render_templates or rendered_fields:
            _refuse()
        self._task = ti.task

    def store(self) -> None:
        """What adding it to a session does."""
        self._task.overwrite_rtif_after_execution = True


class OwnRow:
    """What a session's `query` gives for that table."""

    def __init__(self, conditions: tuple[Any, ...] = ()) -> None:
        self._conditions = conditions

    def filter(self, *conditions: Any) -> OwnRow:
        return OwnRow((*self._conditions, *conditions))

    def delete(self, synchronize_session: Any = None) -> int:
        """The row stays until the new one replaces it."""
        ti = get_current_context()["ti"]
        return 1 if all((name, getattr(ti, name)) in self._conditions for name in _KEY) else _refuse()

    def __getattr__(self, name: str) -> NoReturn:
        _refuse()
