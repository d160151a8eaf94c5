"""DAG files for testing an operator along each way in which it can run."""

import textwrap

import pytest

DAY = "2024-03-05"

PREAMBLE = """\
import json
import os
import time
from datetime import datetime, timedelta, timezone

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.date_time import DateTimeSensor, DateTimeSensorAsync
from airflow.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from airflow.sensors.filesystem import FileSensor
from airflow.sensors.time_delta import TimeDeltaSensor
from airflow.utils.task_group import TaskGroup

OUT = os.environ["OUT"]


def note(name, value):
    with open(f"{OUT}/{name}", "a") as file:
        print(value, file=file)


def report(*tasks, key="return_value"):
    def write(ti):
        note(key, json.dumps({task.task_id: ti.xcom_pull(task_ids=task.task_id, key=key) for task in tasks}))

    list(tasks) >> PythonOperator(task_id=f"report_{key}", python_callable=write, trigger_rule="all_done")

"""

WAYS = {
    "native": "",
    # A file that reads the clock runs in Python, which hands any waiting back to the engine.
    "python": "time.time()\n",
    # Code that follows execute() makes the process do its own waiting.
    "subclass": """\
def own(cls):
    return type(cls.__name__, (cls,), {"execute": lambda self, context: cls.execute(self, context)})

for name in ("BashOperator", "LatestOnlyOperator", "TriggerDagRunOperator", "ExternalTaskSensor", "FileSensor",
             "DateTimeSensor", "DateTimeSensorAsync", "TimeDeltaSensor"):
    globals()[name] = own(globals()[name])
""",
}

each_way = pytest.mark.parametrize("way", WAYS)


def write_dag(home, dag_id, body, way="native", arguments="schedule=None"):
    tasks = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    head = f"with DAG({dag_id!r}, is_paused_upon_creation=False, {arguments}):"
    return home.write(f"{dag_id}.py", f"{PREAMBLE}{WAYS[way]}\n{head}\n{tasks}\n")


def run_dag(home, dag_id, day=DAY):
    """Each task's state after `dags test`."""
    result = home.run("dags", "test", dag_id, day, status=None)
    print(result.stdout, result.stderr)
    return home.states(dag_id)


def as_named(states):
    """Asserts that every task whose id starts with a state ended in that state."""
    expected = {task: task.split("_")[0] for task in states if task.startswith(("success_", "failed_", "skipped_"))}
    assert expected
    wrong = {task: states[task] for task in expected if states[task] != expected[task]}
    assert not wrong, wrong


def start(home, *dag_ids, **env):
    home.env |= env
    home.start()
    home.until(lambda: set(dag_ids) <= {row["dag_id"] for row in home.rows("dags", "list")})
