"""Parts of Airflow that etesian lacks. They import, so that a shared module loads, and fail by name when used."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar

from etesian.authoring.errors import Unsupported
from etesian.runtime.other_dags import StoredDag, stored_dag

Result = TypeVar("Result")


class _RefusesUse(type):
    remedy: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(f"{cls.__name__} is not supported: {cls.remedy}")

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"{cls.__name__}.{name} is not supported: {cls.remedy}")


class _Table(metaclass=_RefusesUse):
    remedy = (
        "etesian has none of Airflow's tables; use Variable, BaseHook.get_connection, DagRun.find, "
        "the task instance or the command line"
    )


class Session(_Table):
    pass


class DagModel(_Table):
    @staticmethod
    def get_dagmodel(dag_id: str, session: Any = None) -> StoredDag | None:
        return stored_dag(dag_id)

    get_current = get_dagmodel


class DagTag(_Table):
    pass


class Pool(_Table):
    pass


def _table(name: str) -> Any:
    return _RefusesUse(name, (_Table,), {})


Log, TaskFail, TaskReschedule, Trigger, DagCode, DagWarning, ParseImportError = map(
    _table, ("Log", "TaskFail", "TaskReschedule", "Trigger", "DagCode", "DagWarning", "ParseImportError")
)
RenderedTaskInstanceFields, SerializedDagModel, XComModel, TaskInstanceHistory = map(
    _table, ("RenderedTaskInstanceFields", "SerializedDagModel", "XComModel", "TaskInstanceHistory")
)
AssetModel, DatasetModel, DatasetEvent = map(_table, ("AssetModel", "DatasetModel", "DatasetEvent"))


class Base(_Table):
    pass


def clear_task_instances(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unsupported("clear_task_instances is not supported: run `etesian tasks clear`, or use the REST API")


def expand_alias_to_assets(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unsupported("expand_alias_to_assets is not supported: read the alias's events from inlet_events")


class AssetDetails(metaclass=_RefusesUse):
    remedy = "etesian has no auth managers"


class AssetAliasDetails(AssetDetails):
    pass


NEW_SESSION: Any = None


def provide_session(func: Callable[..., Result]) -> Callable[..., Result]:
    """The function works as long as it only passes its `session` on."""
    signature = inspect.signature(func)

    @functools.wraps(func)
    def with_session(*args: Any, **kwargs: Any) -> Result:
        if "session" not in signature.bind_partial(*args).arguments:
            kwargs.setdefault("session", Session)
        return func(*args, **kwargs)

    return with_session


@contextlib.contextmanager
def create_session() -> Iterator[Any]:
    yield Session
