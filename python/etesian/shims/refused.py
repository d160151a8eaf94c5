"""Parts of Airflow that etesian lacks. They import, so that a shared module loads, and fail by name when used."""

from __future__ import annotations

from typing import Any, NoReturn

from etesian.authoring.errors import Unsupported


class _RefusesUse(type):
    remedy: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(f"{cls.__name__} is not supported: {cls.remedy}")

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"{cls.__name__}.{name} is not supported: {cls.remedy}")


class _Table(metaclass=_RefusesUse):
    remedy = "a session has only DagRun, TaskInstance, XCom, DagModel, DagTag, Variable, Connection and Pool"


def _table(name: str) -> Any:
    return _RefusesUse(name, (_Table,), {})


Log, TaskFail, TaskReschedule, Trigger, DagCode, DagWarning, ParseImportError = map(
    _table, ("Log", "TaskFail", "TaskReschedule", "Trigger", "DagCode", "DagWarning", "ParseImportError")
)
SerializedDagModel, TaskInstanceHistory = map(_table, ("SerializedDagModel", "TaskInstanceHistory"))
AssetModel, DatasetModel, DatasetEvent = map(_table, ("AssetModel", "DatasetModel", "DatasetEvent"))


class Base(_Table):
    pass


def expand_alias_to_assets(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unsupported("expand_alias_to_assets is not supported: read the alias's events from inlet_events")


class AssetDetails(metaclass=_RefusesUse):
    remedy = "etesian has no auth managers"


class AssetAliasDetails(AssetDetails):
    pass
