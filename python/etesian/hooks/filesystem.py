"""A Connection that names a folder."""

from __future__ import annotations

import glob
import os
from typing import Any

from etesian.exceptions import AirflowNotFoundException
from etesian.hooks.base import BaseHook
from etesian.runtime.connection import Connection


def any_file_matches(pattern: str, recursive: bool) -> bool:
    """Whether the glob matches a file, or a folder with a file somewhere below it."""
    matches = glob.iglob(pattern, recursive=recursive)
    return any(os.path.isfile(path) or any(files for _, _, files in os.walk(path)) for path in matches)


class FSHook(BaseHook):
    conn_name_attr = "fs_conn_id"
    default_conn_name = "fs_default"
    conn_type = "fs"
    hook_name = "File (path)"

    def __init__(self, fs_conn_id: str = default_conn_name, *, conn_id: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.conn = self._find(conn_id or fs_conn_id)
        self.basepath: str = self.conn.extra_dejson.get("path", "")

    def _find(self, conn_id: str) -> Connection:
        try:
            return self.get_connection(conn_id)
        except AirflowNotFoundException:
            if conn_id != self.default_conn_name:
                raise
            # What `airflow db init` used to create, and what FileSensor's default relies on.
            return Connection(conn_id=conn_id, conn_type=self.conn_type, extra='{"path": "/"}')

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        hidden = ["host", "schema", "port", "login", "password", "extra"]
        return {"hidden_fields": hidden, "relabeling": {}, "placeholders": {}}

    def get_conn(self) -> None:
        return None

    def get_path(self) -> str:
        return self.basepath

    def test_connection(self) -> tuple[bool, str]:
        found = os.path.exists(self.basepath)
        return found, f"the path {self.basepath!r} {'exists' if found else 'does not exist'}"
