"""A sensor that waits for a file."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from etesian.exceptions import AirflowException
from etesian.hooks.filesystem import FSHook, any_file_matches
from etesian.operators.native import is_text, known_to_engine
from etesian.sensors.engine_sensor import EngineSensor, StartsFrom

if TYPE_CHECKING:
    from etesian.runtime.context import Context


@known_to_engine
class FileSensor(EngineSensor):
    """`filepath` is a glob, relative to the `path` of the Connection."""

    template_fields: Sequence[str] = ("filepath", "fs_conn_id")
    ui_color = "#91818a"
    start_trigger_args: Any = StartsFrom("file.FileTrigger")

    # Airflow takes trigger_kwargs and never reads it.
    def __init__(
        self,
        *,
        filepath: Any,
        fs_conn_id: str = "fs_default",
        recursive: bool = False,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filepath = filepath
        self.fs_conn_id = fs_conn_id
        self.recursive = recursive
        self.start_from_trigger = start_from_trigger

    @cached_property
    def path(self) -> str:
        return os.path.join(FSHook(self.fs_conn_id).get_path(), self.filepath)

    def poke(self, context: Context) -> bool:
        self.log.info("Poking for file %s", self.path)
        return any_file_matches(self.path, self.recursive)

    def execute_complete(self, context: Context, event: Any = None) -> Any:
        if not event:
            raise AirflowException(f"the wait for {self.filepath} has ended, and no file was found")

    def _start_arguments(self) -> dict[str, Any]:
        return {"filepath": self.path, "recursive": self.recursive, "poke_interval": self.poke_interval}

    def _defer(self, context: Context) -> None:
        from etesian.sensors.triggers import FileTrigger

        if not self.poke(context=context):
            self._defer_to(FileTrigger(**self._start_arguments()))

    def _condition(self, context: Context) -> dict[str, Any] | None:
        # The engine would look at the scheduler's files, as only a deferred sensor's trigger does in Airflow.
        if "ETESIAN_WORKER" in os.environ and not self.deferrable:
            return None
        pattern = os.path.join(glob.escape(os.getcwd()), self.path)
        return {"kind": "file", "pattern": pattern, "recursive": bool(self.recursive)}

    def _native_members(self) -> dict[str, Any] | None:
        if not is_text(self.filepath, self.fs_conn_id) or "{" in self.fs_conn_id:
            return None
        return {
            "kind": "file_sensor",
            "path": self.filepath,
            "conn_id": self.fs_conn_id,
            "recursive": bool(self.recursive),
        }
