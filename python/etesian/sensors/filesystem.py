"""A sensor that waits for a file."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from etesian.hooks.filesystem import FSHook
from etesian.operators.native import is_text, known_to_engine
from etesian.sensors.base import EngineSensor

if TYPE_CHECKING:
    from etesian.runtime.context import Context


def any_file_matches(pattern: str, recursive: bool) -> bool:
    """Whether the glob matches a file, or a folder with a file somewhere below it."""
    matches = glob.iglob(pattern, recursive=recursive)
    return any(os.path.isfile(path) or any(files for _, _, files in os.walk(path)) for path in matches)


@known_to_engine
class FileSensor(EngineSensor):
    """`filepath` is a glob, relative to the `path` of the Connection."""

    template_fields: Sequence[str] = ("filepath", "fs_conn_id")
    ui_color = "#91818a"

    # start_from_trigger and trigger_kwargs choose which of Airflow's processes waits. Here it is always the engine.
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

    @cached_property
    def path(self) -> str:
        return os.path.join(FSHook(self.fs_conn_id).get_path(), self.filepath)

    def poke(self, context: Context) -> bool:
        self.log.info("Poking for file %s", self.path)
        return any_file_matches(self.path, self.recursive)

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
