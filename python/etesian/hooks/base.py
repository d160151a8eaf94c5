"""The parent of every hook."""

from __future__ import annotations

from typing import Any

from etesian.runtime.connection import Connection
from etesian.utils.logging_mixin import LoggingMixin


class BaseHook(LoggingMixin):
    _log_config_logger_name = "airflow.task.hooks"

    # `source` is from Airflow 1.10, where it was required and had no effect.
    def __init__(self, logger_name: str | None = None, source: object = None) -> None:
        super().__init__()
        self._logger_name = logger_name if isinstance(logger_name, str) else None

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        return Connection.get_connection_from_secrets(conn_id)

    @classmethod
    async def aget_connection(cls, conn_id: str) -> Connection:
        import asyncio
        import contextvars

        # A secrets backend may block, or run an event loop of its own. Tests of hooks mock `asyncio.to_thread`.
        in_context = contextvars.copy_context().run
        return await asyncio.get_running_loop().run_in_executor(None, in_context, cls.get_connection, conn_id)

    @classmethod
    def get_connections(cls, conn_id: str) -> list[Connection]:
        return [cls.get_connection(conn_id)]

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        return cls.get_connection(conn_id).get_hook(hook_params=hook_params)

    @classmethod
    async def aget_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        return (await cls.aget_connection(conn_id)).get_hook(hook_params=hook_params)

    def get_conn(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define get_conn")

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return {}
