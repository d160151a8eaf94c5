"""The measurements of one engine, and the machine's floor. Times are in milliseconds and memory in megabytes."""

import contextlib
import itertools
import os
import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import dags
from bench.engine import Home, Service, standalone

Figures = dict[str, float]

DATE = "2024-03-05"
CHAINS: tuple[dags.Kind, ...] = ("bash", "python")


@dataclass(frozen=True)
class Sizes:
    repeats: int
    test_chain: int
    service_chain: int
    sensors: int
    settle_s: float


def median_gap(stamps: list[float]) -> float:
    return 1000 * statistics.median(later - earlier for earlier, later in itertools.pairwise(stamps))


def timed(home: Home, *args: str) -> float:
    start = time.perf_counter()
    home.run(*args)
    return 1000 * (time.perf_counter() - start)


def tasks_test(home: Home, kind: dags.Kind, repeats: int, edit: bool = False) -> float:
    source = dags.chain(kind, 1)
    home.write("dag", source)
    times = []
    for repeat in range(repeats):
        if edit:
            home.write("dag", f"{source}# edit {repeat}\n")
        times.append(timed(home, "tasks", "test", kind, "t0", DATE))
    home.take_stamps(repeats)
    return statistics.median(times)


def test_commands(home: Home, sizes: Sizes) -> Figures:
    figures = {
        "tasks_test.bash": tasks_test(home, "bash", sizes.repeats),
        "tasks_test.edited": tasks_test(home, "bash", sizes.repeats, edit=True),
        "tasks_test.bash_subclass": tasks_test(home, "bash_subclass", sizes.repeats),
        "tasks_test.python": tasks_test(home, "python", sizes.repeats),
    }
    for kind in CHAINS:
        home.write("dag", dags.chain(kind, sizes.test_chain))
        figures[f"dags_test.{kind}"] = timed(home, "dags", "test", kind, DATE) / sizes.test_chain
        figures[f"dags_test_gap.{kind}"] = median_gap(home.take_stamps(sizes.test_chain))
    return figures


def settled_megabytes(service: Service, sizes: Sizes) -> float:
    """The median of five readings, since a short-lived process may be there for any one of them."""
    time.sleep(sizes.settle_s)
    readings = []
    for _ in range(5):
        readings.append(service.megabytes())
        time.sleep(sizes.settle_s / 10)
    return statistics.median(readings)


def start_sensors(home: Home, service: Service, count: int) -> None:
    home.write("sensors", dags.sensors(count))
    dag_ids = dags.sensor_dag_ids(count)
    service.wait_for("the sensors' DAGs", lambda: set(dag_ids) <= {row["dag_id"] for row in home.rows("dags", "list")})
    for dag_id in dag_ids:

        def all_waiting(dag_id: str = dag_id) -> bool:
            runs = home.rows("dags", "list-runs", dag_id)
            tasks = home.rows("tasks", "states-for-dag-run", dag_id, runs[0]["run_id"]) if runs else []
            return {task["state"] for task in tasks} == {"up_for_reschedule"}

        service.wait_for(f"the sensors of {dag_id}", all_waiting)


@contextlib.contextmanager
def working_service(home: Home) -> Iterator[Service]:
    home.write("alive", dags.first_sign_of_life())
    home.run("dags", "reserialize")
    with standalone(home) as service:
        service.wait_for("the first task", lambda: home.stamp_count() > 0)
        home.take_stamps(1)
        yield service


def chains_in_service(home: Home, sizes: Sizes) -> Figures:
    for kind in CHAINS:
        home.write(kind, dags.chain(kind, sizes.service_chain))
    with working_service(home) as service:
        figures = {"idle.new": settled_megabytes(service, sizes)}
        for kind in CHAINS:
            home.run("dags", "trigger", kind)
            service.wait_for(f"the {kind} chain", lambda: home.stamp_count() >= sizes.service_chain)
            figures[f"service_gap.{kind}"] = median_gap(home.take_stamps(sizes.service_chain))
        return figures | {"idle.used": settled_megabytes(service, sizes)}


def waiting_sensors(home: Home, sizes: Sizes) -> Figures:
    """Needs a service of its own, in which no earlier work takes or frees memory between the two readings."""
    home.write("bash", dags.chain("bash", 1))
    with working_service(home) as service:
        before = settled_megabytes(service, sizes)
        start_sensors(home, service, sizes.sensors)
        return {"sensors": settled_megabytes(service, sizes) - before}


def engine(cli: Path, folder: Path, sizes: Sizes) -> Figures:
    figures: Figures = {}
    for part in (test_commands, chains_in_service, *([waiting_sensors] if sizes.sensors else [])):
        print(f"{cli}: {part.__name__.replace('_', ' ')}", file=sys.stderr)
        figures |= part(Home(cli, folder / part.__name__), sizes)
    return figures


def floor(folder: Path, repeats: int = 300) -> Figures:
    """What a chain's step costs with no engine at all."""
    bash, python = folder / "bash-stamps", folder / "python-stamps"
    for _ in range(repeats):
        os.waitpid(os.posix_spawnp("bash", ["bash", "-c", dags.BASH_STAMP], {"STAMPS": str(bash)}), 0)
    for _ in range(repeats):
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        with python.open("a") as stamps:
            print(time.time(), file=stamps)
        os._exit(0)
    commits = []
    with contextlib.closing(sqlite3.connect(folder / "floor.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE steps (n)")
        for step in range(repeats):
            database.execute("INSERT INTO steps VALUES (?)", (step,))
            commits.append(time.time())
    return {
        "bash": median_gap(dags.read_stamps(bash)),
        "python": median_gap(dags.read_stamps(python)),
        "commit": median_gap(commits),
    }
