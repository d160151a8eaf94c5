"""Debian's PostgreSQL server with its default settings, on a socket in a folder of its own."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path("/usr/lib/postgresql/15/bin")


@dataclass
class Postgres:
    folder: Path

    def query(self, sql: str, database: str = "postgres") -> str:
        command = [str(PROGRAMS / "psql"), "-XAtq", "-h", str(self.folder), "-U", "bench", "-d", database, "-c", sql]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def new_database(self, name: str) -> dict[str, str]:
        """The setting that leads to it."""
        self.query(f"CREATE DATABASE {name}")
        return {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg2://bench@/{name}?host={self.folder}"}


@contextlib.contextmanager
def server() -> Iterator[Postgres]:
    # It refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def run(program: str, *args: str) -> None:
            command = [str(PROGRAMS / program), "--pgdata", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=bench", "--encoding=UTF8")
        run("pg_ctl", "start", "--log", f"{folder}/log", "-o", f"-c listen_addresses= -k {folder}")
        try:
            yield Postgres(Path(folder))
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")
