"""Debian's PostgreSQL server, on a socket in a folder of its own."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = Path("/usr/lib/postgresql/15/bin")


class Postgres:
    def __init__(self, settings=""):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        # The server refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=etesian", "--encoding=UTF8", "--locale=C.UTF-8")
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.write(f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'\n{settings}\n")
        self.url = f"postgresql://etesian@/postgres?host={self.folder}"
        self.control("start")

    def _run(self, program, *args):
        command = [PROGRAMS / program, "--pgdata", self.folder / "data", *args]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def control(self, action, mode="fast"):
        self._run("pg_ctl", action, "--mode", mode, "--log", self.folder / "log")

    def query(self, sql):
        command = [PROGRAMS / "psql", "--no-psqlrc", "--no-align", "--tuples-only", "--quiet", self.url, "-c", sql]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()

    def dump(self, file):
        subprocess.run([PROGRAMS / "pg_dump", "--no-owner", "--file", file, self.url], check=True)

    def restore(self, file):
        command = [PROGRAMS / "psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", file, self.url]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def close(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.control("stop", "immediate")
        shutil.rmtree(self.folder)


if __name__ == "__main__":
    # Runs a command whose tests are to use PostgreSQL. None of them cuts the server's power, so it need not sync.
    with contextlib.closing(Postgres("fsync = off\nmax_connections = 300")) as server:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"ETESIAN_TEST_POSTGRES": server.url}))
