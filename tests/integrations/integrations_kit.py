"""Homes for each set of releases, under etesian or under the real Airflow that shares its virtualenv."""

import contextlib
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from api_kit import Api
from conftest import REPOSITORY, Home

HERE = Path(__file__).parent
BUILD = REPOSITORY / "build/integrations"
# Each virtualenv, with the dialect of the Airflow that is in it.
RELEASES = {"current": 3, "2024": 2}
# With this set, real Airflow takes the tests, which shows that they expect what it does.
ON_AIRFLOW = bool(os.environ.get("ETESIAN_ON_AIRFLOW"))
PATIENCE_S = int(os.environ.get("ETESIAN_PATIENCE", 900))
only_etesian = pytest.mark.skipif(ON_AIRFLOW, reason="it uses commands that Airflow lacks")


class Site(Home):
    first_run_id = "scheduled__2024-03-05T00:00:00+00:00"

    def __init__(self, root, release, airflow=ON_AIRFLOW):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these tests with ./dev integrations"
        super().__init__(root)
        self.release, self.is_airflow, self.dialect = release, airflow, RELEASES[release]
        self.cli = BUILD / release / "bin" / ("airflow" if airflow else "etesian")
        self.env = {name: value for name, value in self.env.items() if not name.lower().endswith("_proxy")}
        # OpenLineage behaves differently under pytest.
        self.env.pop("PYTEST_VERSION", None)
        self.env |= {
            "HOME": str(root),
            "PATH": f"{self.cli.parent}:{self.env['PATH']}",
            "DO_NOT_TRACK": "1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(PATIENCE_S),
            "AIRFLOW__CORE__PARALLELISM": "3",
            "AIRFLOW__ETESIAN__CALLBACK_TIMEOUT": str(PATIENCE_S),
            "AIRFLOW__ETESIAN__DIALECT": str(self.dialect),
        }
        if airflow:
            self._prepare_airflow()

    def _prepare_airflow(self):
        self.env |= {
            "AIRFLOW__CORE__FERNET_KEY": "",
            "AIRFLOW__API_AUTH__JWT_SECRET": "test" * 16,
            "AIRFLOW__CORE__DAG_FILE_PROCESSOR_TIMEOUT": str(PATIENCE_S),
            "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": str(PATIENCE_S),
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": str(PATIENCE_S),
            "AIRFLOW__SCHEDULER__MIN_FILE_PROCESS_INTERVAL": str(PATIENCE_S),
        }
        empty = BUILD / self.release / "empty.db"
        if not empty.exists():
            self.run("db", "migrate")
            with contextlib.closing(sqlite3.connect(self.path / "airflow.db")) as database:
                database.execute("VACUUM INTO ?", [str(empty)])
        else:
            shutil.copy(empty, self.path / "airflow.db")

    def run(self, *args, timeout=PATIENCE_S, **options):
        return super().run(*args, timeout=timeout, **options)

    def until(self, condition, timeout=PATIENCE_S):
        def holds():
            log = self.service_log.read_text(errors="replace") if self.service_log.exists() else ""
            assert self.is_airflow or "] ERROR - " not in log, log
            # Some conditions run a command, and the tasks need the cores.
            return condition() or time.sleep(1)

        return super().until(holds, timeout)

    def rows(self, *args, **options):
        """Airflow prints its warnings first."""
        text = "\n" + self.run(*args, "-o", "json", **options).stdout
        return json.loads(text[text.rindex("\n[") :])

    def runs(self, dag_id):
        """Empty if the DAG has not been loaded yet."""
        command = ("dags", "list-runs", *(["--dag-id"] if self.is_airflow and self.dialect == 2 else []), dag_id)
        return self.rows(*command) if self.run(*command, status=None).returncode == 0 else []

    def rendered(self, dag_id, task_id):
        """The stored template fields of a task in the first run."""
        if not self.is_airflow:
            return Api(self).get(f"dags/{dag_id}/dagRuns/{self.first_run_id}/taskInstances/{task_id}")[
                "rendered_fields"
            ]
        query = "SELECT rendered_fields FROM rendered_task_instance_fields WHERE dag_id = ? AND task_id = ?"
        with contextlib.closing(sqlite3.connect(self.path / "airflow.db")) as database:
            return json.loads(database.execute(query, [dag_id, task_id]).fetchone()[0])

    def log_of(self, task_id, try_number=1):
        files = (self.path / "logs").glob(f"*/*/task_id={task_id}/attempt={try_number}.log*")
        return "".join(file.read_text(errors="replace") for file in files)

    def add(self, name):
        """Copies one of the DAG files beside these tests."""
        self.write(name, (HERE / "dags" / name).read_text())

    def connect(self, conn_id, **fields):
        self.env[f"AIRFLOW_CONN_{conn_id.upper()}"] = json.dumps(fields)

    def start(self, env=None):
        if not self.is_airflow:
            return super().start(env)
        port = self.reserve_port()
        url = f"http://127.0.0.1:{port}"
        env = {"AIRFLOW__API__HOST": "127.0.0.1", "AIRFLOW__API__PORT": str(port), **(env or {})}
        env["AIRFLOW__CORE__EXECUTION_API_SERVER_URL"] = f"{url}/execution/"
        with self.service_log.open("ab") as log:
            if self.dialect == 3:
                self.url, self.service = url, self.spawn("api-server", env=env, stdout=log, stderr=log)
                self.until(self._answers)
                self.spawn("dag-processor", env=env, stdout=log, stderr=log)
            for command in ("scheduler", "triggerer"):
                self.service = self.spawn(command, "--skip-serve-logs", env=env, stdout=log, stderr=log)
        return self.service

    def add_s3(self):
        """Starts moto, as the Connection `aws_default`."""
        port = self.reserve_port()
        command = [BUILD / "tools/bin/moto_server", "--host", "127.0.0.1", "--port", str(port)]
        self._children.append(subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL))
        self.until(lambda: listens(port))
        self.connect("aws_default", conn_type="aws", extra={"endpoint_url": f"http://127.0.0.1:{port}"})


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def site_in(root, release, **options):
    made = Site(root, release, **options)
    try:
        yield made
    finally:
        made.kill_all()


@pytest.fixture(params=RELEASES)
def site(request, tmp_path):
    with site_in(tmp_path, request.param) as made:
        yield made


@contextlib.contextmanager
def postgres(site, script):
    """A server that has run `script`, as the Connection `db`."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    port = site.reserve_port()
    # The server refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *args):
            subprocess.run([programs / program, *args], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb", "-D", folder, "--username=billing", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"
        )
        call("pg_ctl", "-D", folder, "start", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            call("psql", f"postgresql://billing@127.0.0.1:{port}/postgres", "--command", script)
            site.connect("db", conn_type="postgres", host="127.0.0.1", port=port, login="billing", schema="postgres")
            yield
        finally:
            call("pg_ctl", "-D", folder, "stop", "--mode=immediate")
