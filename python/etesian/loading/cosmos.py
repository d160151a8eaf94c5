"""Cosmos names a table `db.schema.table` on Airflow 2 and `db/schema/table` on Airflow 3.

A DAG that is scheduled on the first name would never run again if Cosmos took etesian for Airflow 3. So for a file of
dialect 2, Cosmos alone is shown Airflow 2.
"""

from __future__ import annotations

import importlib
import sys
from types import ModuleType
from typing import Any

from etesian.client import engine
from etesian.config.entry_points import packages_with
from etesian.values.assets import Dataset

_VERSION = "2.11.2"
# A Dataset, unlike an Asset, may have a URI that its provider refuses, as Postgres's does the first name.
_SHOWN: dict[str, dict[str, Any]] = {
    "airflow": {"__version__": _VERSION},
    "airflow.version": {"version": _VERSION},
    "airflow.sdk.definitions.asset": {"Asset": Dataset},
}


class _ShowsAirflow2(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        shown = _SHOWN[super().__getattribute__("__name__")]
        if name in shown and sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] == "cosmos":
            return shown[name]
        return super().__getattribute__(name)


def prepare(file: str, dialect: int | None) -> None:
    """Call it before plugins are imported, since Cosmos is one. Without a `dialect`, the file's folder decides."""
    if not any(package.startswith("astronomer_cosmos") for package in packages_with("airflow.plugins")):
        return
    for question in ({}, {"default": True}):
        dialect = dialect or engine.request("dialect.get", dag_id="", file=file, **question)
    if dialect == 2:
        for name in _SHOWN:
            importlib.import_module(name).__class__ = _ShowsAirflow2
