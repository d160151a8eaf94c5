"""The `worker` fixture: a real interpreter on real sockets, with this process playing the engine."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import textwrap

import pytest

DATE = "2024-03-05T06:30:00+00:00"
RUN = {
    "dag_id": "d",
    "run_id": "run",
    "run_type": "scheduled",
    "state": "running",
    "logical_date": DATE,
    "data_interval_start": DATE,
    "data_interval_end": "2024-03-06T06:30:00+00:00",
    "run_after": "2024-03-06T06:30:00+00:00",
    "start_date": "2024-03-06T06:30:01+00:00",
    "end_date": None,
    "conf": "{}",
    "clear_number": 0,
}
HEADER = """\
from airflow import DAG
from airflow.models import BaseOperator
from airflow.operators.python import PythonOperator
"""


class Store:
    """Answers requests from plain data. Rows are kept oldest first."""

    def __init__(self):
        self.settings, self.variables, self.connections = {}, {}, {}
        self.xcoms, self.runs, self.tasks, self.masked, self.methods = [], [], [], [], []

    def push(self, task_id, key, text, run_id="run", map_index=-1):
        self.xcoms.append({"run_id": run_id, "task_id": task_id, "map_index": map_index, "key": key, "text": text})

    def answer(self, job, method, **given):
        self.methods.append(method)
        match method:
            case "setting.get":
                return self.settings.get((given["section"], given["key"]))
            case "variable.get":
                return self.variables.get(given["key"])
            case "variable.set":
                self.variables[given["key"]] = given["value"]
            case "connection.get":
                return self.connections.get(given["conn_id"])
            case "mask":
                self.masked.append((given["name"], given["value"]))
            case "xcom.set":
                self.push(job["task_id"], given["key"], given["text"])
            case "xcom.get":
                names = ["task_id", "map_index", "key", *([] if given["include_prior_dates"] else ["run_id"])]
                rows = [row for row in self.xcoms if all(given[name] in (None, row[name]) for name in names)]
                return rows[::-1][: given["limit"]]
            case "run.find":
                runs = [run for run in self.runs if run["state"] in given.get("states", [run["state"]])]
                return [run for run in runs if run["logical_date"] < given.get("before", "9")][::-1][
                    : given.get("limit")
                ]
            case "task.find":
                return [row for row in self.tasks if row["task_id"] in given.get("task_ids", [row["task_id"]])]
            case "dag_files":
                return [entry.path for entry in os.scandir(given["folder"])]
            case _:
                assert method == "dialect.get"
        return None


class Peer:
    """Our end of a child's channel, or of an interpreter's control socket."""

    def __init__(self, worker, end, log=None):
        self.worker, self.socket, self.log = worker, end, log
        end.settimeout(60)
        self.lines = end.makefile("rb")
        self.notices = []
        worker.peers.append(self)

    def receive(self):
        line = self.lines.readline()
        return json.loads(line) if line else None

    def send(self, message):
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def fork(self):
        ours, theirs = socket.socketpair()
        log = self.worker.root / f"log{len(self.worker.peers)}"
        with theirs, log.open("ab") as output:
            socket.send_fds(self.socket, [b"F"], [theirs.fileno(), output.fileno()])
        child = Peer(self.worker, ours, log)
        ready = child.receive()
        assert (ready["op"], ready["protocol"]) == ("ready", 1)
        child.pid = ready["pid"]
        return child

    def start(self, job):
        self.job = job
        self.send(job)
        return self

    def next_notice(self):
        """Answers requests until something else arrives."""
        while (message := self.receive()) and message["op"] == "request":
            self.send({"value": self.worker.store.answer(self.job, **message), "ticket": message["ticket"]})
        return message

    def finish(self):
        """Sets `done`, which is None if the child died."""
        while (message := self.next_notice()) and message["op"] != "done":
            self.notices.append(message)
        self.done = message
        return self

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    @property
    def result(self):
        """The return value of a task that must have succeeded."""
        assert self.done and self.done["outcome"] == "success", self.output
        return json.loads(dict(self.done["xcoms"]).get("return_value", "null"))

    def close(self):
        self.lines.close()
        self.socket.close()


class Worker:
    def __init__(self, root):
        self.root, self.dags, self.peers, self.store = root, root / "dags", [], Store()
        self.dags.mkdir()
        ours, theirs = socket.socketpair()
        env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        code = f"import os; os.dup2({theirs.fileno()}, 3); os.close({theirs.fileno()})"
        code += "; from etesian.worker.main import main; main()"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-c", code],
                pass_fds=[theirs.fileno()],
                env=env | {"AIRFLOW_HOME": str(root)},
                cwd=root,
            )
        self.interpreter = Peer(self, ours)

    def write(self, text, name="d.py"):
        path = self.dags / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((HEADER if name == "d.py" else "") + textwrap.dedent(text), encoding="utf-8")
        return path

    def write_task(self, function, arguments="", dag=""):
        """A DAG whose task `t` calls the function `f`."""
        wiring = f"with DAG('d', {dag}):\n    PythonOperator(task_id='t', python_callable=f, {arguments})\n"
        self.write(f"{textwrap.dedent(function)}\n{wiring}")

    def job(self, kind, run=None, **members):
        job = {"job": kind, "file": str(self.dags / "d.py"), "dags_folder": str(self.dags), "marker": "m1"}
        job["plugins_folder"] = str(self.root / "plugins")
        if kind not in ("load", "warm"):
            dialect = members.get("dialect", 3)
            job |= {"dag_id": "d", "task_id": "t", "map_index": -1, "try_number": 1, "max_tries": 0, "attempt_id": 1}
            job |= {"state": "running", "dialect": dialect, "removed_names": dialect == 2, "reschedules": 0}
            job |= {"start_date": RUN["start_date"], "end_date": None, "run": RUN | (run or {})}
        return job | members

    def do(self, kind="attempt", parent=None, **members):
        return (parent or self.interpreter).fork().start(self.job(kind, **members)).finish()

    def warm(self):
        warm = self.do("warm")
        assert warm.done["ok"], warm.output
        return warm

    def close(self):
        for peer in self.peers:
            peer.close()
            if hasattr(peer, "job") and not hasattr(peer, "done"):
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(peer.pid, signal.SIGKILL)
        self.process.wait(timeout=30)


@pytest.fixture(scope="module")
def shared_worker(tmp_path_factory):
    worker = Worker(tmp_path_factory.mktemp("worker"))
    yield worker
    worker.close()


@pytest.fixture
def worker(shared_worker):
    """The interpreter runs no user code, so a module's tests share one."""
    shared_worker.store = Store()
    return shared_worker
