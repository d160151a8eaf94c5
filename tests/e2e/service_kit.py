"""What the tests of the service share: short DAG files, and tasks that end when the test says so."""

import re
import textwrap

import pytest

PREAMBLE = '''\
import os
import time
from datetime import datetime, timedelta, timezone

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Asset, AssetAlias
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable

JANUARY = [pendulum.datetime(2024, 1, 1).add(days=day - 1) for day in range(32)]


def note(name, line):
    with open(f"{os.environ['OUT']}/{name}", "a") as file:
        file.write(f"{line}\\n")


def step(task_id, label=None, hold=False, then="true", **arguments):
    """Notes its label in `started` and `events`. If held, it goes on once $OUT/go or $OUT/go-LABEL exists."""
    label = label or task_id
    wait = f"until [ -e $OUT/go -o -e $OUT/go-{label} ]; do sleep 0.02; done; " if hold else ""
    begin = f"echo {label} >> $OUT/started; echo +{label} >> $OUT/events; "
    return BashOperator(task_id=task_id, bash_command=f"{begin}{wait}echo -{label} >> $OUT/events; {then}", **arguments)

'''


def write_dag(home, dag_id, arguments="schedule=None", body='step("work")'):
    """Saves a DAG that starts unpaused, unless its arguments say otherwise."""
    if "is_paused_upon_creation" not in arguments:
        arguments += ", is_paused_upon_creation=False"
    tasks = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    preamble = PREAMBLE
    # Beside a name that Airflow 3 removed, airflow.sdk would leave the dialect unproven.
    if re.search(r"\b(schedule_interval|concurrency)=", arguments):
        preamble = PREAMBLE.replace(
            "from airflow.sdk import DAG, Asset, AssetAlias",
            "from airflow import DAG\nfrom airflow.datasets import Dataset as Asset, DatasetAlias as AssetAlias",
        )
    return home.write(f"{dag_id}.py", f"{preamble}\nwith DAG({dag_id!r}, {arguments}):\n{tasks}\n")


def daily(days):
    """The arguments of a DAG that makes one run for each of the first days of January 2024."""
    return f'schedule="@daily", start_date=JANUARY[1], end_date=JANUARY[{days}], catchup=True'


def start(home, *dag_ids, **core_settings):
    """Starts the service, and waits until it knows these DAGs."""
    home.env |= {f"AIRFLOW__CORE__{key.upper()}": str(value) for key, value in core_settings.items()}
    home.start()
    home.until(lambda: set(dag_ids) <= {row["dag_id"] for row in home.rows("dags", "list")})


def release(home, label=None):
    (home.out / (f"go-{label}" if label else "go")).touch()


def started(home, count):
    """Waits until `count` steps have started, and returns the labels of all that have."""
    home.until(lambda: len(home.lines("started")) >= count)
    return home.lines("started")


def most_at_once(home):
    running = most = 0
    for event in home.lines("events"):
        running += 1 if event.startswith("+") else -1
        most = max(most, running)
    return most


def days(runs):
    return [run["logical_date"][:10] for run in runs]


def states(runs):
    return [run["state"] for run in runs]


def expect_all_succeed(home, dag_id, count=1):
    runs = home.finished_runs(dag_id, count)
    if states(runs) != ["success"] * count:
        pytest.fail(f"{[(run['run_id'], run['state'], home.states(dag_id, run['run_id'])) for run in runs]}")
    return runs
