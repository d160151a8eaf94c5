"""Small names of `airflow.utils` that nothing of etesian's uses."""

from __future__ import annotations

import contextlib
import enum
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, ClassVar, TypedDict

from etesian.config import settings
from etesian.exceptions import AirflowException
from etesian.utils import helpers

KEY_REGEX = re.compile(r"^[\w.-]+$")
GROUP_KEY_REGEX = re.compile(r"^[\w-]+$")
CAMELCASE_TO_SNAKE_CASE_REGEX = re.compile(r"(?!^)([A-Z]+)")
TRUE_LIKE_VALUES = {"1", "on", "t", "true", "y", "yes"}
IS_WINDOWS = False
DB_SAFE_MINIMUM, DB_SAFE_MAXIMUM = -(2**31), 2**31 - 1


class _Word(str, enum.Enum):
    def __str__(self) -> str:
        return str(self.value)


class JobState(_Word):
    RUNNING = "running"
    SUCCESS = "success"
    RESTARTING = "restarting"
    FAILED = "failed"


class CallbackState(_Word):
    SCHEDULED = "scheduled"
    PENDING = "pending"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"


class EdgeInfoType(TypedDict):
    label: str | None


class Singleton(type):
    _instances: ClassVar[dict[type, Any]] = {}

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls not in Singleton._instances:
            Singleton._instances[cls] = super().__call__(*args, **kwargs)
        return Singleton._instances[cls]


class ThreadSafeDict:
    def __init__(self) -> None:
        self.sync_dict: dict[Any, Any] = {}
        self.thread_lock = threading.Lock()

    def _locked(self, action: Callable[..., Any], *args: Any) -> Any:
        with self.thread_lock:
            return action(self.sync_dict, *args)

    def set(self, key: Any, value: Any) -> None:
        self._locked(dict.__setitem__, key, value)

    def get(self, key: Any) -> Any:
        return self._locked(dict.get, key)

    def delete(self, key: Any) -> None:
        self._locked(dict.pop, key, None)

    def clear(self) -> None:
        self._locked(dict.clear)

    def get_all(self) -> Any:
        return self._locked(dict.copy)


def render_template(template: Any, context: Any, *, native: bool) -> Any:
    return (helpers.render_template_as_native if native else helpers.render_template_to_string)(template, context)


def render_log_filename(ti: Any, try_number: int, filename_template: str) -> str:
    plain, template = helpers.parse_template_string(filename_template)
    if plain is None:
        return helpers.render_template_to_string(template, {**ti.get_template_context(), "try_number": try_number})
    date = ti.logical_date and ti.logical_date.isoformat()
    return plain.format(dag_id=ti.dag_id, task_id=ti.task_id, execution_date=date, try_number=try_number)


def build_airflow_dagrun_url(dag_id: str, run_id: str) -> str:
    return f"{(settings.text('api', 'base_url') or '').rstrip('/')}/dags/{dag_id}/runs/{run_id}"


def validate_group_key(k: str, max_length: int = 200) -> None:
    if not isinstance(k, str):
        raise TypeError(f"an id has to be a string, not {type(k).__name__}: {k!r}")
    if len(k) > max_length or not GROUP_KEY_REGEX.match(k):
        raise AirflowException(f"the id {k!r} has to be at most {max_length} letters, digits, dashes and underscores")


def validate_instance_args(instance: Any, expected_arg_types: Mapping[str, Any]) -> None:
    for name, kind in expected_arg_types.items():
        if not isinstance(value := getattr(instance, name, None), kind) and value is not None:
            raise TypeError(f"{name!r} has to be of type {kind}, and is {value!r}")


def prevent_duplicates(kwargs1: Collection[str], kwargs2: Collection[str], *, fail_reason: str) -> None:
    if both := sorted(name for name in kwargs1 if name in kwargs2):
        raise TypeError(f"{fail_reason} argument{'s' * (len(both) > 1)}: {', '.join(both)}")


def db_safe_priority(priority_weight: int) -> int:
    return sorted((DB_SAFE_MINIMUM, priority_weight, DB_SAFE_MAXIMUM))[1]


def is_tty() -> bool:
    return bool(getattr(sys.stdout, "isatty", bool)())


def is_terminal_support_colors() -> bool:
    terminal = os.environ.get("TERM", "").lower()
    return is_tty() and ("COLORTERM" in os.environ or "color" in terminal or terminal in ("linux", "xterm"))


def is_pydantic_2_installed() -> bool:
    from importlib import metadata

    return any(each.version.startswith("2.") for each in metadata.distributions(name="pydantic"))


def entry_points_with_dist(group: str) -> Iterator[tuple[Any, Any]]:
    from importlib import metadata

    return ((entry, entry.dist) for entry in metadata.entry_points(group=group))


@contextlib.contextmanager
def capture_with_reraise() -> Iterator[list[warnings.WarningMessage]]:
    """Records the block's warnings, and gives them again when it ends."""
    with contextlib.ExitStack() as at_end, warnings.catch_warnings(record=True) as caught:
        at_end.callback(_warn_again, caught)
        yield caught


def _warn_again(caught: list[warnings.WarningMessage]) -> None:
    for each in caught:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno, source=each.source)
