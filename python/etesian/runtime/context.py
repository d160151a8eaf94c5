"""The context's type, and the context of the task that is running."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from etesian import dialect as dialects
from etesian.exceptions import NoCurrentContext

PARSING_DAG_ID = "_AIRFLOW_PARSING_CONTEXT_DAG_ID"
PARSING_TASK_ID = "_AIRFLOW_PARSING_CONTEXT_TASK_ID"


class Later:
    """A member of a context that is worked out when it is first read."""

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute


class Context(dict[str, Any]):
    """A dict in which no reader ever meets a `Later`."""

    # Names that Python code can read but templates can't.
    hidden_from_templates: frozenset[str] = frozenset()

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        if type(value) is Later:
            value = self[name] = value.compute()
        return value

    def __iter__(self) -> Iterator[str]:
        # Merely by being overridden, this makes `**context` and `dict(context)` go through __getitem__.
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def setdefault(self, name: str, default: Any = None) -> Any:
        super().setdefault(name, default)
        return self[name]

    def pop(self, name: str, *default: Any) -> Any:  # type: ignore[override,unused-ignore]
        self.get(name)
        return super().pop(name, *default)

    def _settled(self) -> dict[str, Any]:
        for name in self:
            self[name]
        return self

    def items(self) -> Any:
        return dict.items(self._settled())

    def values(self) -> Any:
        return dict.values(self._settled())

    def popitem(self) -> tuple[str, Any]:
        return dict.popitem(self._settled())

    def __repr__(self) -> str:
        return dict.__repr__(self._settled())

    def copy(self) -> Context:
        twin = Context(dict.items(self))
        twin.hidden_from_templates = self.hidden_from_templates
        return twin

    __copy__ = copy


_running: list[Context] = []
# The triggers of many DAGs share a process.
dialect_of_trigger: ContextVar[int | None] = ContextVar("dialect", default=None)


def running_dialect() -> int | None:
    """That of the DAG whose task, callback or trigger is running."""
    return getattr(_running[-1].get("dag"), "dialect", None) if _running else dialect_of_trigger.get()


def get_current_context() -> Context:
    if not _running:
        raise NoCurrentContext("get_current_context() works only while a task runs, not while its file is imported")
    return _running[-1]


@contextmanager
def set_current_context(context: Context) -> Iterator[Context]:
    _running.append(context)
    try:
        yield context
    finally:
        _running.pop()


AIRFLOW_VAR_NAME_FORMAT_MAPPING = {
    f"AIRFLOW_CONTEXT_{name.upper()}": {
        "default": f"airflow.ctx.{name}",
        "env_var_format": f"AIRFLOW_CTX_{name.upper()}",
    }
    for name in (
        "dag_id",
        "task_id",
        "logical_date",
        "execution_date",
        "try_number",
        "dag_run_id",
        "dag_owner",
        "dag_email",
    )
}


# The cluster policies named get_airflow_context_vars. The first that answers decides.
variable_policies: list[Callable[[Any], Any]] = []


def _from_policies(context: Mapping[str, Any], in_env_var_format: bool) -> dict[str, str]:
    answers = (policy(context) for policy in variable_policies)
    prefix = "AIRFLOW_CTX_" if in_env_var_format else "airflow.ctx."
    found = {}
    for name, value in next((each for each in answers if each is not None), {}).items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"get_airflow_context_vars must give strings, and {name!r} is a {type(value).__name__}")
        found[name if name.startswith(prefix) else prefix + (name.upper() if in_env_var_format else name)] = value
    return found


def context_to_airflow_vars(context: Mapping[str, Any], in_env_var_format: bool = False) -> dict[str, str]:
    """What identifies the task, as `airflow.ctx.dag_id` and so on, or as `AIRFLOW_CTX_DAG_ID`."""
    task, ti, run = context.get("task"), context.get("task_instance"), context.get("dag_run")
    email = getattr(task, "email", None)
    date = getattr(run, "logical_date", None)
    has_removed_names = "execution_date" not in getattr(context, "hidden_from_templates", ())
    has_new_name = dialects.switch("environment_has_logical_date", 2 if getattr(ti, "dialect", 3) == 2 else 3)
    values = {
        "dag_email": email if isinstance(email, str) else ",".join(email or ()),
        "dag_owner": getattr(task, "owner", None),
        "dag_id": getattr(ti, "dag_id", None),
        "task_id": getattr(ti, "task_id", None),
        "logical_date": has_new_name and date and date.isoformat(),
        "execution_date": has_removed_names and date and date.isoformat(),
        "try_number": getattr(ti, "try_number", None),
        "dag_run_id": getattr(run, "run_id", None),
    }
    return _from_policies(context, in_env_var_format) | {
        f"AIRFLOW_CTX_{name.upper()}" if in_env_var_format else f"airflow.ctx.{name}": str(value)
        for name, value in values.items()
        if value
    }


class AirflowParsingContext(NamedTuple):
    dag_id: str | None
    task_id: str | None


def get_parsing_context() -> AirflowParsingContext:
    """Which task the file is being imported for, if it is for a single one."""
    return AirflowParsingContext(os.environ.get(PARSING_DAG_ID), os.environ.get(PARSING_TASK_ID))
