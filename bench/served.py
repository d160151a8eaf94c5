"""A service with a long history, and a client of it: what the benchmarks of the API and of the web UI share."""

import contextlib
import http.client
import json
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.engine import BenchError, Home

TASKS, RUNS, WIDE_TASKS, WIDE_RUNS, CHAIN = 20, 50, 1000, 30, 100
CREDENTIALS = {"username": "bench", "password": "bench-password"}
HEADING = "| What | Median | 95th percentile | Target | Met |\n|---|---|---|---|---|"
DAY_MICROSECONDS = 86_400_000_000

IMPORTS = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, chain
"""
# In each ten DAGs, nine wait for the first.
SMALL = """
for name in {names!r}:
    with DAG(name, tags=[f"team{{name[-1]}}"]) as globals()[name]:
        first = EmptyOperator(task_id="task_0") if name.endswith("0") else ExternalTaskSensor(
            task_id="task_0", external_dag_id=name[:-1] + "0"
        )
        chain(first, *[EmptyOperator(task_id=f"task_{{number}}") for number in range(1, {tasks})])
"""
LARGE = f"""
with DAG("wide"):
    tasks = [EmptyOperator(task_id=f"task_{{number}}") for number in range({WIDE_TASKS})]
    for number, task in enumerate(tasks[1:]):
        tasks[number // 4] >> task

with DAG("chain"):
    chain(*[BashOperator(task_id=f"task_{{number}}", bash_command="true") for number in range({CHAIN})])
"""


@dataclass
class Client:
    address: str
    dag_ids: list[str]
    token: str = ""

    def __post_init__(self) -> None:
        self.connection = http.client.HTTPConnection(self.address, timeout=120)

    def send(self, path: str, body: Any = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        target = path if path.startswith("/") else f"/api/v2/{path}"
        self.connection.request("GET" if body is None else "POST", target, body and json.dumps(body), headers)
        reply = self.connection.getresponse()
        data = reply.read()
        if reply.status >= 300:
            raise BenchError(f"{target} gave {reply.status}: {data[:500]!r}")
        return data

    def latencies(self, template: str, count: int) -> list[float]:
        """In milliseconds. The first, on cold caches, counts too. Each takes another `dag` and `offset`."""
        yesterday = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 86_400 * 1.5))
        times = []
        for turn in range(count):
            dag, offset = self.dag_ids[turn * 37 % len(self.dag_ids)], turn * 100 % len(self.dag_ids)
            start = time.perf_counter()
            self.send(template.format(dag=dag, offset=offset, yesterday=yesterday))
            times.append((time.perf_counter() - start) * 1000)
        return times


def table_row(name: str, times: list[float], target: int = 50) -> str:
    median, high = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"| {name} | {median:.1f} ms | {high:.1f} ms | under {target:,} ms | {'yes' if high < target else 'no'} |"


def copy_history(database: sqlite3.Connection, dags: str, model: str, runs: int) -> None:
    """Gives each DAG that matches a copy a day of the model's one real run. In one run of 25, a task has failed."""
    days = f"(SELECT value AS day FROM json_each('{list(range(1, runs + 1))}'))"
    for table, fails in (("run", "day % 25 = 0"), ("task_instance", "day % 25 = 0 AND task_id = 'task_3'")):
        changed = {
            "dag_id": "dag.dag_id",
            "run_id": "printf('day_%03d_of_a_long_history_of_scheduled_runs', day)",
            "dag_version": "dag.version",
            "is_test": "0",
            "state": f"CASE WHEN {fails} THEN 'failed' ELSE 'success' END",
        }
        values = {
            name: changed.get(name, f'model."{name}"' + f" - ({runs} - day + 1) * {DAY_MICROSECONDS}" * is_time)
            for _, name, *_ in database.execute(f"PRAGMA table_info({table})")
            for is_time in [bool(re.search("_date$|_at$|run_after|data_interval", name))]
        }
        columns = ", ".join(f'"{name}"' for name in values)
        database.execute(
            f"INSERT INTO {table} ({columns}) SELECT {', '.join(values.values())}"
            f" FROM dag CROSS JOIN {days} CROSS JOIN {table} model"
            " WHERE dag.dag_id LIKE ? AND model.dag_id = ? AND model.run_id LIKE 'manual%'",
            (dags, model),
        )


def fill(home: Home, dag_ids: list[str]) -> int:
    """Returns the number of task instances."""
    for first in range(0, len(dag_ids), 50):
        home.write(f"many_{first}", IMPORTS + SMALL.format(names=dag_ids[first : first + 50], tasks=TASKS))
    home.write("large", IMPORTS + LARGE)
    home.run("dags", "reserialize")
    home.run("users", "create", "-u", CREDENTIALS["username"], "-p", CREDENTIALS["password"], "-r", "User")
    for model in (dag_ids[0], "wide"):
        home.run("dags", "test", model)
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
        copy_history(database, "dag%", dag_ids[0], RUNS)
        copy_history(database, "wide", "wide", WIDE_RUNS)
        # What the scheduler writes as each run ends.
        database.execute(
            "REPLACE INTO tally SELECT dag_id, run_id, state, count(*), max(end_date) FROM task_instance"
            " GROUP BY dag_id, run_id, state"
        )
        return int(database.execute("SELECT count(*) FROM task_instance").fetchone()[0])


@contextlib.contextmanager
def serving(etesian: Path, dags: int) -> Iterator[Client]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(etesian.absolute(), Path(folder), {"AIRFLOW__API__PORT": "0"})
        dag_ids = [f"dag_{number:04}" for number in range(dags)]
        print(f"{dags:,} DAGs and {fill(home, dag_ids):,} task instances. The large DAG has {WIDE_TASKS:,} tasks.\n")
        log = home.path / "standalone.log"
        with (
            log.open("wb") as output,
            subprocess.Popen([home.cli, "standalone"], env=home.env, stdout=output, stderr=output) as service,
        ):
            try:
                while not (found := re.search(r"http://([\d.:]+)/.*scheduler is running", log.read_text(), re.DOTALL)):
                    if service.poll() is not None:
                        raise BenchError(f"the service ended:\n{log.read_text()}")
                    time.sleep(0.1)
                client = Client(found[1], dag_ids)
                client.token = json.loads(client.send("/auth/token", CREDENTIALS))["access_token"]
                yield client
            finally:
                service.terminate()
