"""Measures the web UI's requests and its grid over a long history, and prints a Markdown table."""

import argparse
import contextlib
import http.client
import json
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.engine import PATIENCE_S, BenchError, Home

SMALL_TASKS = 10
RUNS = 100
DAGS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG

with DAG("wide", schedule=None):
    tasks = [EmptyOperator(task_id=f"t{{number}}") for number in range({tasks})]
    for number, task in enumerate(tasks[1:]):
        tasks[number // 4] >> task

for index in range({dags} - 1):
    with DAG(f"small{{index}}", schedule="@daily", tags=[f"team{{index % 20}}"], is_paused_upon_creation=True):
        task = ExternalTaskSensor(task_id="t0", external_dag_id=f"small{{index // 10 * 10}}")
        for number in range(1, {small_tasks}):
            task = task >> EmptyOperator(task_id=f"t{{number}}")
"""
REQUESTS = {
    "the DAG list": "overview",
    "a search of the DAG list": "overview?search=small1&status=paused",
    "the large DAG's grid": "dags/wide/grid",
    "the large DAG's graph": "dags/wide/graph",
    "a run's timeline": "dags/wide/dagRuns/day50/timeline",
    "the graph across DAGs": "dependencies",
}


def copy_row(database: sqlite3.Connection, table: str, sources: str, **changed: str) -> None:
    """Inserts one row of the seed run for each row of `sources`, with some columns changed."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    names = ", ".join(f'"{name}"' for name in columns)
    values = ", ".join(changed.get(name, f'seed."{name}"') for name in columns)
    database.execute(f"CREATE TEMP TABLE seed AS SELECT * FROM {table} WHERE run_id = 'seed' LIMIT 1")
    database.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM seed, {sources}")
    database.execute("DROP TABLE seed")


def store_history(home: Home, tasks: int) -> int:
    """Gives every DAG a run a day, as copies of one real run. Returns the number of task instances."""
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db", timeout=60)) as database, database:
        # At once, since a reader cannot become a writer after the service has committed.
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TEMP TABLE counter (n INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO counter VALUES (?)", [(n,) for n in range(max(tasks, RUNS))])
        day = "seed.run_after - (n + 1) * 86400000000"
        copy_row(
            database,
            "run",
            f"dag, counter WHERE n < {RUNS}",
            dag_id="dag.dag_id",
            run_id="'day' || n",
            logical_date=day,
        )
        sources = (
            "run CROSS JOIN counter WHERE run.run_id <> 'seed'"
            f" AND n < CASE run.dag_id WHEN 'wide' THEN {tasks} ELSE {SMALL_TASKS} END"
        )
        copy_row(database, "task_instance", sources, dag_id="run.dag_id", run_id="run.run_id", task_id="'t' || n")
        return int(database.execute("SELECT count(*) FROM task_instance").fetchone()[0])


@contextlib.contextmanager
def seeded_service(home: Home) -> Iterator[int]:
    """Runs the service until the seed run has succeeded, and yields its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home.run("users", "create", "-u", "bench", "-p", "bench-password", "-r", "Viewer")
    home.run("dags", "trigger", "wide", "--run-id", "seed")
    env = home.env | {"AIRFLOW__API__PORT": str(port)}
    log = home.path / "standalone.log"
    with (
        log.open("wb") as output,
        subprocess.Popen([home.cli, "standalone"], env=env, stdout=output, stderr=output) as main,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_S
            while home.rows("dags", "list-runs", "wide")[0]["state"] != "success":
                if main.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"the seed run did not succeed:\n{log.read_text()[-2000:]}")
                time.sleep(0.25)
            yield port
        finally:
            main.terminate()


def request_times(port: int, repeats: int) -> dict[str, list[float]]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        credentials = json.dumps({"username": "bench", "password": "bench-password"})
        connection.request("POST", "/auth/token", credentials, {"Content-Type": "application/json"})
        headers = {"Authorization": f"Bearer {json.load(connection.getresponse())['access_token']}"}

        def seconds_for(route: str) -> float:
            start = time.perf_counter()
            connection.request("GET", f"/api/v2/etesian/{route}", headers=headers)
            reply = connection.getresponse()
            body = reply.read()
            if reply.status != 200:
                raise BenchError(f"{route} answered {reply.status}: {body[:500]!r}")
            return time.perf_counter() - start

        return {name: [seconds_for(route) for _ in range(repeats)] for name, route in REQUESTS.items()}


def grid_times(port: int, repeats: int) -> list[float]:
    """Seconds from the start of navigation, with an empty cache, to the first frame that has the grid's cells."""
    painted = """window.painted = new Promise((resolve) => {
      const look = () => document.querySelector("[role=gridcell] svg")
        ? setTimeout(() => resolve(performance.now() / 1000)) : requestAnimationFrame(look);
      look();
    })"""
    chromium = shutil.which("chromium")
    if not chromium:
        raise BenchError("there is no chromium on the PATH; install Debian's package of that name")
    times = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        for _ in range(repeats):
            with browser.new_context(
                base_url=f"http://127.0.0.1:{port}", viewport={"width": 1440, "height": 900}
            ) as context:
                context.request.post(
                    "/api/v2/etesian/session", data={"username": "bench", "password": "bench-password"}
                )
                context.add_init_script(painted)
                page = context.new_page()
                page.goto("/dags/wide/grid", wait_until="commit")
                page.wait_for_selector("[role=gridcell] svg", timeout=PATIENCE_S * 1000)
                times.append(float(page.evaluate("window.painted")))
    return times


def table_row(name: str, times: list[float], target_ms: int) -> str:
    median, high = statistics.median(times) * 1000, statistics.quantiles(times, n=20, method="inclusive")[-1] * 1000
    return (
        f"| {name} | {median:.1f} ms | {high:.1f} ms | under {target_ms:,} ms | {'yes' if high < target_ms else 'no'} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.grid", description=__doc__)
    parser.add_argument("--etesian", type=Path, required=True, metavar="PATH", help="the etesian command")
    parser.add_argument("--tiny", action="store_true", help="use sizes that only show that the benchmark works")
    args = parser.parse_args()
    dags, tasks, requests, loads = (20, 50, 3, 2) if args.tiny else (1000, 1000, 200, 11)

    with tempfile.TemporaryDirectory() as folder:
        home = Home(args.etesian.absolute(), Path(folder) / "home")
        home.write("many", DAGS.format(dags=dags, tasks=tasks, small_tasks=SMALL_TASKS))
        with seeded_service(home) as port:
            instances = store_history(home, tasks)
            print(f"{dags:,} DAGs and {instances:,} task instances are stored. The large DAG has {tasks:,} tasks.\n")
            print("| What | Median | 95th percentile | Target | Met |\n|---|---|---|---|---|")
            for name, times in request_times(port, requests).items():
                print(table_row(f"request for {name}", times, 50))
            print(table_row("the large DAG's grid on the screen, from an empty cache", grid_times(port, loads), 1000))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
