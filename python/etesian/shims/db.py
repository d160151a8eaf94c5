"""The functions of `airflow.utils.db` with which a team's tests set up a home."""

from __future__ import annotations

import subprocess
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime.scratch import scratch

if TYPE_CHECKING:
    from etesian.runtime.connection import Connection


def _command(*words: str) -> None:
    ended = subprocess.run([engine.executable(), *words], capture_output=True, text=True, errors="replace")
    if ended.returncode:
        raise AirflowException(ended.stderr.strip())


def configure_orm(disable_connection_pool: bool = False, pool_class: Any = None) -> None:
    """What a forked process calls to get connections of its own. It shares none here, since it asks the engine."""


def initdb(session: Any = None, load_connections: bool = False) -> None:
    _command("db", "migrate")


def resetdb(session: Any = None, skip_init: bool = False) -> None:
    """Forgets the runs made by hand. It deletes nothing that is stored, in case AIRFLOW_HOME is a real one."""
    scratch.forget()
    initdb()


def merge_conn(conn: Connection, session: Any = None) -> None:
    """Stores a Connection unless its id is taken."""
    import json
    import tempfile

    if not engine.request("connection.get", conn_id=conn.conn_id):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({conn.conn_id: json.loads(conn.as_json())}, file)
            file.flush()
            _command("connections", "import", file.name)
