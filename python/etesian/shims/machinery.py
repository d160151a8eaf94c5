"""The bases of Airflow's own machinery. Providers extend them in modules that also hold things of use to tasks.

A subclass can be defined, and making an instance fails with the reason.
"""

from __future__ import annotations

import logging
from enum import Enum
from typing import Any, ClassVar, NoReturn

from etesian.authoring.errors import Unsupported
from etesian.utils.logging_mixin import LoggingMixin

_OWN_USERS = "etesian has its own users and roles"
_NO_EXECUTORS = "etesian runs tasks on its own machine or on its Celery workers"


class _Absent:
    _reason: ClassVar[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(f"{cls.__name__} is not supported: {cls._reason}")


class BaseExecutor(_Absent, LoggingMixin):
    _reason = _NO_EXECUTORS


class LocalExecutor(BaseExecutor):
    pass


class ExecuteTask(_Absent):
    _reason = _NO_EXECUTORS


class ExecuteCallback(_Absent):
    _reason = _NO_EXECUTORS


class FileTaskHandler(_Absent, logging.Handler):
    _reason = "etesian writes the logs of tasks itself, under [logging] base_log_folder"


class BaseDagBundle(_Absent):
    _reason = "etesian reads DAGs from the dags folder alone, so copy or check them out there"


class BaseAuthManager(_Absent, LoggingMixin):
    _reason = _OWN_USERS

    def __class_getitem__(cls, user_class: object) -> type:
        return cls


class BaseUser(_Absent):
    _reason = _OWN_USERS


# Arguments of `has_access_dag` and `has_access_view`, which decorate views when their module is imported.
DagAccessEntity = Enum(  # type: ignore[misc]
    "DagAccessEntity",
    {
        name: name
        for name in [
            "AUDIT_LOG",
            "CODE",
            "DEPENDENCIES",
            "HITL_DETAIL",
            "RUN",
            "SLA_MISS",
            "TASK",
            "TASK_INSTANCE",
            "TASK_LOGS",
            "TASK_RESCHEDULE",
            "VERSION",
            "WARNING",
            "XCOM",
        ]
    },
)
AccessView = Enum(  # type: ignore[misc]
    "AccessView",
    {
        name: name
        for name in ["CLUSTER_ACTIVITY", "DOCS", "IMPORT_ERRORS", "JOBS", "PLUGINS", "PROVIDERS", "TRIGGERS", "WEBSITE"]
    },
)
