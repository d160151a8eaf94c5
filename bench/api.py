"""Measures the REST API on a large history, and what its load does to scheduling."""

import argparse
import contextlib
import http.client
import json
import multiprocessing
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

TASKS, RUNS, WIDE_TASKS, WIDE_RUNS, CHAIN, CLIENTS = 20, 50, 1000, 25, 100, 4
DAY_MICROSECONDS = 86_400_000_000

SOURCE = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, chain

for name in {names!r}:
    with DAG(name, tags=[f"team{{name[-1]}}"]) as dag:
        chain(*[{operator} for number in range({tasks})])
    globals()[name] = dag
"""
EMPTY = 'EmptyOperator(task_id=f"task_{number}")'
BASH = 'BashOperator(task_id=f"task_{number}", bash_command="true")'

REQUESTS = {
    "100 DAGs": "dags?limit=100&offset={offset}",
    "DAGs by tag and last run": "dags?tags=team3&last_dag_run_state=success",
    "the UI's DAG list": "etesian/overview",
    "one DAG's runs": "dags/{dag}/dagRuns?order_by=-run_after",
    "the latest runs of all DAGs": "dags/~/dagRuns?order_by=-run_after",
    "one DAG's task instances": "dags/{dag}/dagRuns/~/taskInstances?limit=100",
    "the task instances of all DAGs": "dags/~/dagRuns/~/taskInstances",
    "the failed task instances of all DAGs": "dags/~/dagRuns/~/taskInstances?state=failed&order_by=-end_date",
    "one DAG's grid": "etesian/dags/{dag}/grid",
    "the grid of a 1,000-task DAG": "etesian/dags/wide/grid",
}


@dataclass
class Client:
    address: str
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


def copy_history(database: sqlite3.Connection, dags: str, model: str, runs: int) -> None:
    """Gives each DAG that matches copies of the model's one real run. In one run of 25, a task has failed."""
    days = f"(SELECT value AS day FROM json_each('{list(range(1, runs + 1))}'))"
    for table, fails in (("run", "day % 25 = 0"), ("task_instance", "day % 25 = 0 AND task_id = 'task_3'")):
        changed = {
            "dag_id": "dag.dag_id",
            "run_id": "printf('scheduled__2024-01-01T00:00:00+00:00_%03d', day)",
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


def fill(home: Home, names: list[str]) -> int:
    for first in range(0, len(names), 50):
        home.write(f"many_{first}", SOURCE.format(names=names[first : first + 50], operator=EMPTY, tasks=TASKS))
    home.write("wide", SOURCE.format(names=["wide"], operator=EMPTY, tasks=WIDE_TASKS))
    home.write("chain", SOURCE.format(names=["chain"], operator=BASH, tasks=CHAIN))
    home.run("dags", "reserialize")
    for model in (names[0], "wide"):
        home.run("dags", "test", model)
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
        copy_history(database, "dag%", names[0], RUNS)
        copy_history(database, "wide", "wide", WIDE_RUNS)
        return int(database.execute("SELECT count(*) FROM task_instance").fetchone()[0])


@contextlib.contextmanager
def signed_in(home: Home) -> Iterator[Client]:
    log = home.path / "standalone.log"
    environment = home.env | {"AIRFLOW__API__PORT": "0"}
    with (
        log.open("wb") as output,
        subprocess.Popen([home.cli, "standalone"], env=environment, stdout=output) as service,
    ):
        try:
            while not (found := re.search(r"http://([\d.:]+)/.*scheduler is running", log.read_text(), re.DOTALL)):
                if service.poll() is not None:
                    raise BenchError(f"the service ended:\n{log.read_text()}")
                time.sleep(0.1)
            client = Client(found[1])
            password = (home.path / "standalone_admin_password.txt").read_text()
            client.token = json.loads(client.send("/auth/token", {"username": "admin", "password": password}))[
                "access_token"
            ]
            yield client
        finally:
            service.terminate()


def path_for(template: str, names: list[str], turn: int) -> str:
    return template.format(dag=names[turn * 37 % len(names)], offset=turn * 100 % len(names))


def latencies(client: Client, template: str, names: list[str], count: int) -> list[float]:
    """In milliseconds. The first, on cold caches, counts too."""
    times = []
    for turn in range(count):
        start = time.perf_counter()
        client.send(path_for(template, names, turn))
        times.append((time.perf_counter() - start) * 1000)
    return times


def keep_asking(address: str, token: str, names: list[str]) -> None:
    client = Client(address, token)
    while True:
        for template in REQUESTS.values():
            latencies(client, template, names, 3)


def milliseconds_a_task(client: Client) -> float:
    """The median of three runs of a chain of Bash tasks."""
    durations = []
    for _ in range(3):
        run = "dags/chain/dagRuns/" + json.loads(client.send("dags/chain/dagRuns", {"conf": {}}))["dag_run_id"]
        client.send(f"{run}/wait?interval=0.1")
        ended = json.loads(client.send(run))
        if ended["state"] != "success":
            raise BenchError(f"{run} ended as {ended['state']}")
        durations.append(ended["duration"] * 1000 / CHAIN)
    return float(statistics.median(durations))


def under_load(client: Client, names: list[str]) -> float:
    askers = [
        multiprocessing.Process(target=keep_asking, args=(client.address, client.token, names)) for _ in range(CLIENTS)
    ]
    try:
        for asker in askers:
            asker.start()
        time.sleep(1)
        result = milliseconds_a_task(client)
        if not all(asker.is_alive() for asker in askers):
            raise BenchError("a client that makes the load has failed")
        return result
    finally:
        for asker in askers:
            asker.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--etesian", type=Path, required=True)
    parser.add_argument("--dags", type=int, default=1000, help=f"each has {RUNS} runs of {TASKS} tasks")
    parser.add_argument("--requests", type=int, default=100, help="of each kind")
    options = parser.parse_args()
    names = [f"dag_{number:04}" for number in range(options.dags)]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(options.etesian.absolute(), Path(folder))
        print(f"{len(names):,} DAGs and {fill(home, names):,} task instances\n")
        print("| Request | Median | 95th percentile | Target |\n|---|---|---|---|")
        with signed_in(home) as client:
            for name, template in REQUESTS.items():
                times = latencies(client, template, names, options.requests)
                slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
                target = 1000 if "wide" in template else 50
                print(f"| {name} | {statistics.median(times):.1f} ms | {slow:.1f} ms | under {target} ms |", flush=True)
            alone, loaded = milliseconds_a_task(client), under_load(client, names)
        print(f"\n| A chain of {CHAIN} Bash tasks | Time for each task |\n|---|---|\n| alone | {alone:.1f} ms |")
        print(f"| while {CLIENTS} clients make those requests without pause | {loaded:.1f} ms |")


if __name__ == "__main__":
    main()
