"""The `home` fixture: a private AIRFLOW_HOME, and the real command line bound to it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import textwrap
import time
import urllib.request
import uuid
import weakref
from pathlib import Path

import pytest
from cluster_kit import Cluster
from postgres_kit import Postgres

REPOSITORY = Path(__file__).resolve().parents[2]
ETESIAN = Path(os.environ.get("ETESIAN", REPOSITORY / ".venv/bin/etesian")).absolute()
FINISHED = ("success", "failed")
# A file that changed within 10 ms of a load may have changed during it, so its DAG's tasks leave the native path.
SETTLE_S = 0.02


class Home:
    """`path` is AIRFLOW_HOME, `dags` the dags folder, and `out` a folder that tasks find in $OUT.

    Change `env` to change the environment of later commands.
    """

    def __init__(self, root):
        self.cli = ETESIAN
        self.path = root / "home"
        self.dags = self.path / "dags"
        self.out = root / "out"
        self.service_log = root / "service.log"
        self.service = None
        self.url = None
        self.dags.mkdir(parents=True)
        self.out.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        self.env |= {"AIRFLOW_HOME": str(self.path), "OUT": str(self.out)}
        self._children = []
        if url := os.environ.get("ETESIAN_TEST_POSTGRES"):
            self.use_postgres(url)

    def use_postgres(self, url):
        self.env["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = url
        self.env["AIRFLOW__ETESIAN__DATABASE_SCHEMA"] = f"t{uuid.uuid4().hex}"

    def write(self, name, text):
        """Saves indented text under the dags folder, in one step so that a service never sees half of it."""
        path = self.dags / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path / "draft"
        draft.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        draft.replace(path)
        time.sleep(SETTLE_S)
        return path

    def lines(self, name):
        """The lines that tasks have written to $OUT/name; none if there is no such file."""
        path = self.out / name
        return path.read_text(encoding="utf-8").splitlines() if path.exists() else []

    def run(self, *args, status=0, env=None, input="", timeout=60):
        """Runs a command and checks its exit status (None takes any). The result has `stdout` and `stderr`."""
        result = subprocess.run(
            [self.cli, *map(str, args)],
            env=self.env | (env or {}),
            cwd=self.path,
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        assert status in (None, result.returncode), (
            f"{args} exited with {result.returncode}, not {status}\n{result.stdout}\n{result.stderr}"
        )
        return result

    def spawn(self, *args, env=None, prefix=(), **options):
        """Starts a command in a session of its own, without waiting. `options` go to Popen."""
        options = {"stdin": subprocess.DEVNULL, "cwd": self.path, "start_new_session": True, **options}
        child = subprocess.Popen([*prefix, self.cli, *map(str, args)], env=self.env | (env or {}), **options)
        self._children.append(child)
        return child

    def rows(self, *args, **options):
        """What a listing command prints with `-o json`."""
        return json.loads(self.run(*args, "-o", "json", **options).stdout)

    def runs(self, dag_id):
        """The rows of `dags list-runs`, oldest first."""
        return sorted(self.rows("dags", "list-runs", dag_id), key=lambda row: row["logical_date"] or row["run_after"])

    def states(self, dag_id, run=None):
        """Each task's state in the run with this id or logical date, or in the latest run."""
        run = run or self.runs(dag_id)[-1]["run_id"]
        return {row["task_id"]: row["state"] for row in self.rows("tasks", "states-for-dag-run", dag_id, run)}

    def until(self, condition, timeout=30):
        """Polls until `condition()` is true, and returns its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                log = self.service_log.read_text(errors="replace")[-4000:] if self.service_log.exists() else ""
                pytest.fail(f"still {value!r} after {timeout} s\n{log}")
            time.sleep(0.05)
        return value

    def finished_runs(self, dag_id, count=1, timeout=30):
        """Waits until the service knows the DAG and `count` of its runs have ended, and returns all its runs."""
        self.until(lambda: self.run("dags", "list-runs", dag_id, status=None).returncode == 0, timeout)
        self.until(lambda: sum(run["state"] in FINISHED for run in self.runs(dag_id)) >= count, timeout)
        return self.runs(dag_id)

    def reserve_port(self):
        """A loopback port that a server can listen on, and that the kernel gives nobody else while this home lives.

        One that is only found free may go to a parallel test before our server starts, and then theirs answers us.
        """
        holder = socket.socket()
        weakref.finalize(self, holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def start(self, env=None):
        """Starts `etesian standalone` on a free loopback port, and waits until it answers at `url`."""
        port = self.reserve_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.service_log.open("ab") as log:
            settings = {"AIRFLOW__API__PORT": str(port), **(env or {})}
            self.service = self.spawn("standalone", env=settings, stdout=log, stderr=log)
        self.until(self._answers)
        return self.service

    def _answers(self):
        assert self.service.poll() is None, f"the service ended:\n{self.service_log.read_text(errors='replace')}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(f"{self.url}/api/v2/monitor/health", timeout=5):
            return True
        return False

    def stop(self, how=signal.SIGTERM):
        """Signals the service's main process alone, and returns its exit status."""
        self.service.send_signal(how)
        return self.service.wait(timeout=30)

    def processes(self):
        """The id of every live process that has this AIRFLOW_HOME in its environment."""
        mark = os.fsencode(f"AIRFLOW_HOME={self.path}")
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (entry / "environ").read_bytes().split(b"\0"):
                    found.append(int(entry.name))
        return found

    def kill_all(self):
        """Kills this home's processes, as a power cut would: all are frozen first, so none sees another die."""
        while pids := self.processes():
            for how in (signal.SIGSTOP, signal.SIGKILL):
                for pid in pids:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, how)
            time.sleep(0.01)
        for child in self._children:
            child.kill()
            child.wait()


def pytest_runtest_setup(item):
    if item.get_closest_marker("sqlite_only") and "ETESIAN_TEST_POSTGRES" in os.environ:
        pytest.skip("this is about SQLite's file")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    home.kill_all()


@pytest.fixture
def cluster(home):
    with contextlib.closing(Postgres()) as postgres:
        cluster = Cluster(home, postgres)
        yield cluster
        home.kill_all()
        cluster.stop_redis()
