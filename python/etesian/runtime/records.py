"""What the engine's rows have in common."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import Any, NoReturn

from etesian import dialect as dialects
from etesian import timezone
from etesian.exceptions import AirflowException
from etesian.states import DagRunState, DagRunType, TaskInstanceState


def read_instant(text: str | None) -> Any:
    """A plain datetime in UTC, or None."""
    return datetime.fromisoformat(text.replace("Z", "+00:00")).astimezone(timezone.utc) if text else None


def write_instant(value: datetime) -> str:
    return timezone.convert_to_utc(value).isoformat()


def filters(**given: Any) -> dict[str, Any]:
    """The members of a query. Each takes one value or several, and is left out if it has none."""
    members = {}
    for name, value in given.items():
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if value is not None and values:
            members[name] = [_as_text(each) for each in values]
    return members


_PRINTING_THEIR_CLASS: dict[type, Any] = {
    kind: Enum(kind.__name__, {name: member.value for name, member in kind.__members__.items()}, type=str)
    for kind in (DagRunState, DagRunType, TaskInstanceState)
}


def as_in_context(member: Any, dialect: int) -> Any:
    """In Airflow 3's context, a state or run type equals its string but prints as `DagRunType.MANUAL`."""
    if type(member) in _PRINTING_THEIR_CLASS and dialects.switch("states_print_their_class", dialect):
        return _PRINTING_THEIR_CLASS[type(member)](member.value)
    return member


# Pickle would look for these classes under their names, and find the plain ones.
for _plain, _printing in _PRINTING_THEIR_CLASS.items():
    _printing.__reduce_ex__ = lambda member, protocol, kind=_plain: (as_in_context, (kind(member.value), 3))


def _as_text(value: Any) -> str:
    return write_instant(value) if isinstance(value, datetime) else str(getattr(value, "value", value))


def refuse_change(what: str, instead: str) -> NoReturn:
    raise AirflowException(f"{what} is not supported: only the scheduler changes states. Instead, {instead}")
