"""etesian alone: many DAGs, a large DAG, a long history, and many waiting sensors."""

import contextlib
import sqlite3
import time
from datetime import datetime, timedelta, timezone

from bench import dags
from bench.engine import BenchError, Home, standalone
from bench.figures import Figures, median_gap
from bench.service import first_load, working_service

DAGS_PER_FILE = 100
CHAIN = 200


def many_files(home: Home, count: int, watch_s: float) -> Figures:
    """`watch_s` should span some of the scans that the service makes every 30 s."""
    home.write("alive", dags.chain("bash", 1))
    figures = {"load": first_load(home, count, lambda: home.count("dag WHERE dag_id LIKE 'resting%'"))}
    home.run("dags", "trigger", "bash")
    began = time.time()
    with standalone(home) as service:
        figures["restart"] = service.stamps(home, 1)[0] - began
        figures["idle"] = service.settled_megabytes(watch_s / 6)
        before = service.processor_seconds()
        time.sleep(watch_s)
        return figures | {"idle_share": 100 * (service.processor_seconds() - before) / watch_s}


def due_together(home: Home, count: int) -> Figures:
    """Seconds from when the DAGs are due until another process sees all their runs."""
    due = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=5 + count * 0.002)
    for first in range(0, count, DAGS_PER_FILE):
        home.write(f"due_{first}", dags.due_together(first, min(DAGS_PER_FILE, count - first), due))
    with standalone(home) as service:
        service.wait_for("the DAGs to load", lambda: home.count("dag") == count)
        if time.time() > due.timestamp():
            raise BenchError("the DAGs were due before they had loaded; the machine is busy")
        service.wait_for("the runs", lambda: home.count("run") == count, pause_s=0.02)
        return {"due": time.time() - due.timestamp()}


def large_dag(home: Home, tasks: int) -> Figures:
    """The run is timed from before the command that triggers it, so making its task instances counts."""
    home.write("empties", dags.empties(tasks))
    began = time.time()
    with standalone(home) as service:
        service.wait_for("the DAG to load", lambda: home.count("dag") == 1, pause_s=0.02)
        figures = {"large.load": time.time() - began}
        service.settled_megabytes(1 + tasks / 20_000)
        began = time.time()
        home.run("dags", "trigger", "empties")
        figures["large.run"] = service.stamps(home, 1)[0] - began
        return figures | {"large.peak": service.peak_megabytes(), "empty_rate": tasks / figures["large.run"]}


def _repeat_run(home: Home, copies: int) -> None:
    """Stores copies of the one finished run of `bash`, a minute apart, as if they had been run before it."""
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database, database:
        numbers = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})"
        changes = {"run_id": "printf('copy_%09d', n)", "run_after": "run_after - n * 60000000"}
        for table in "run", "task_instance":
            names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            database.execute(f"CREATE TEMP TABLE {table}_model AS SELECT * FROM {table} WHERE dag_id = 'bash'")
            values = ", ".join(changes.get(name, name) for name in names)
            database.execute(
                f"{numbers} INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM copy CROSS JOIN {table}_model"
            )


def long_history(home: Home, instances: int) -> Figures:
    """A chain runs again, in a DAG that has all of that history."""
    home.write("bash", dags.chain("bash", CHAIN))
    with working_service(home) as service:
        home.run("dags", "trigger", "bash")
        service.stamps(home, CHAIN)
        service.wait_for("the run to end", lambda: home.count("run WHERE state <> 'success'") == 0)
    _repeat_run(home, max(1, instances // CHAIN - 1))
    home.run("dags", "trigger", "bash")
    began = time.time()
    with standalone(home) as service:
        stamps = service.stamps(home, CHAIN)
        return {
            "history.restart": stamps[0] - began,
            "history.gap": median_gap(stamps),
            "history.idle": service.settled_megabytes(2),
        }


def waiting_sensors(home: Home, count: int, settle_s: float) -> Figures:
    home.write("bash", dags.chain("bash", 1))
    with working_service(home) as service:
        before = service.settled_megabytes(settle_s)
        home.write("sensors", dags.sensors(count))
        service.wait_for("the sensors", lambda: home.count("task_instance WHERE state = 'up_for_reschedule'") == count)
        return {"sensors": service.settled_megabytes(settle_s) - before}
