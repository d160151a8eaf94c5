"""Checks and converts the values of a task's arguments, whether passed or assigned later."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import pendulum

from etesian import dialect, timezone
from etesian.states import TriggerRule
from etesian.values.fields import as_list

_RENAMED_RULES = {"dummy": "always", "none_failed_or_skipped": "none_failed_min_one_success"}

Conversion = Callable[[Any], Any]


def instance_of(kind: type, described: str, optional: bool = False) -> Conversion:
    def check(value: Any) -> Any:
        if isinstance(value, kind) or (optional and value is None):
            return value
        raise TypeError(f"has to be {described}, not {value!r}")

    return check


def at_least(least: int, optional: bool = False) -> Conversion:
    def check(value: Any) -> Any:
        if optional and value is None:
            return None
        if not isinstance(value, int):
            raise TypeError(f"has to be an integer, not {value!r}")
        if value < least:
            raise ValueError(f"cannot be less than {least}, and is {value}")
        return int(value)

    return check


def flag(value: Any) -> bool:
    # "False", read from a Variable or the environment, would count as true.
    if isinstance(value, str):
        raise TypeError(f"has to be True or False, not the string {value!r}")
    return bool(value)


def instant(value: Any) -> datetime | None:
    if value is None or (type(value) is pendulum.DateTime and value.tzinfo is timezone.utc):
        return value
    if not isinstance(value, datetime):
        raise TypeError(f"has to be a datetime, not {value!r}")
    return timezone.convert_to_utc(value)


def callbacks(value: Any) -> list[Any]:
    functions = as_list(value)
    for function in functions:
        if not callable(function):
            raise TypeError(f"has to be a function or a list of functions, not {type(function).__name__}")
    return functions


def _delay(value: Any) -> timedelta | None:
    if isinstance(value, (int, float)):
        return timedelta(seconds=value)
    if value is None or isinstance(value, timedelta):
        return value
    raise TypeError(f"has to be a timedelta or a number of seconds, not {value!r}")


def _timeout(value: Any) -> timedelta | None:
    if value is None or isinstance(value, timedelta):
        return value
    raise ValueError(f"has to be a timedelta, not {value!r}")


def _retries(value: Any) -> int:
    try:
        return max(int(value or 0), 0)
    except (TypeError, ValueError):
        raise TypeError(f"has to be an integer, not {value!r}") from None


def _trigger_rule(value: Any) -> TriggerRule:
    if isinstance(value, TriggerRule):
        return value
    name = getattr(value, "value", value)
    if name in _RENAMED_RULES:
        dialect.note_removed_name(f"trigger_rule={name!r}")
    try:
        return TriggerRule(_RENAMED_RULES.get(name, name))
    except ValueError:
        raise ValueError(f"must be one of {', '.join(rule.value for rule in TriggerRule)}; got {value!r}") from None


_text = instance_of(str, "a string")

TASK_CONVERSIONS: dict[str, Conversion] = {
    "retries": _retries,
    "retry_delay": _delay,
    "max_retry_delay": _delay,
    "execution_timeout": _timeout,
    "start_date": instant,
    "end_date": instant,
    "trigger_rule": _trigger_rule,
    "pool": lambda value: _text("default_pool" if value is None else value),
    "pool_slots": at_least(1),
    "priority_weight": instance_of(int, "an integer"),
    "max_active_tis_per_dag": at_least(0, optional=True),
    "max_active_tis_per_dagrun": at_least(0, optional=True),
    "depends_on_past": flag,
    "wait_for_downstream": flag,
    "retry_exponential_backoff": lambda value: value if isinstance(value, (int, float)) else flag(value),
    "do_xcom_push": flag,
    "executor_config": lambda value: value or {},
    "inlets": as_list,
    "outlets": as_list,
    **{f"on_{event}_callback": callbacks for event in ("execute", "success", "failure", "retry", "skipped")},
}


def converted(conversion: Conversion, name: str, value: Any, owner: str) -> Any:
    """Names the argument and its owner in the conversion's complaint."""
    try:
        return conversion(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} of {owner!r} {error}") from None
