"""The DAG files that etesian and Airflow both run. Each task appends the time at which it ran to a file of stamps."""

from datetime import datetime
from pathlib import Path
from typing import Literal

Kind = Literal["bash", "bash_subclass", "python"]

SENSORS_PER_DAG = 100
TASKS_PER_DAG = 10
BASH_STAMP = 'echo $EPOCHREALTIME >> "$STAMPS"'

_HEADER = f"""\
import os
import time
from datetime import datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, chain

START = datetime(2024, 1, 1)
STAMP = {BASH_STAMP + " # {{ ti.task_id }} of {{ run_id }}"!r}

class TeamBashOperator(BashOperator):
    pass

def stamp():
    with open(os.environ["STAMPS"], "a") as stamps:
        print(time.time(), file=stamps)
"""

_OPERATORS: dict[Kind, str] = {
    "bash": "BashOperator(bash_command=STAMP,",
    "bash_subclass": "TeamBashOperator(bash_command=STAMP,",
    "python": "PythonOperator(python_callable=stamp,",
}


def chain(kind: Kind, length: int) -> str:
    """The DAG whose id is `kind`: tasks t0, t1 and so on, each after the last."""
    return f"""{_HEADER}
with DAG({kind!r}, schedule=None, start_date=START):
    chain(*[{_OPERATORS[kind]} task_id=f"t{{n}}") for n in range({length})])
"""


def fan(kind: Kind, count: int) -> str:
    """The DAG whose id is `kind` and "_fan": tasks that wait for no other."""
    return f"""{_HEADER}
with DAG("{kind}_fan", schedule=None, start_date=START):
    for n in range({count}):
        {_OPERATORS[kind]} task_id=f"t{{n}}")
"""


def empties(count: int) -> str:
    """The DAG `empties`: chains of ten Empty tasks side by side, and one stamp after them all."""
    return f"""{_HEADER}
with DAG("empties", schedule=None, start_date=START):
    last = BashOperator(task_id="last", bash_command=STAMP)
    for first in range(0, {count}, 10):
        chain(*[EmptyOperator(task_id=f"t{{n}}") for n in range(first, first + 10)], last)
"""


def resting(number: int) -> str:
    """An ordinary daily DAG, whose first run is years away."""
    return f"""{_HEADER}
with DAG("resting_{number}", schedule="{number % 60} {number % 24} * * *", start_date=datetime(2090, 1, 1)):
    chain(*[BashOperator(task_id=f"t{{n}}", bash_command=STAMP) for n in range({TASKS_PER_DAG})])
"""


def due_together(first: int, count: int, when: datetime) -> str:
    return f"""{_HEADER}
for number in range({first}, {first + count}):
    with DAG(f"due_{{number}}", schedule="@once", start_date=datetime.fromisoformat("{when.isoformat()}")):
        chain(*[BashOperator(task_id=f"t{{n}}", bash_command=STAMP) for n in range({TASKS_PER_DAG})])
"""


def first_sign_of_life() -> str:
    """One stamp, as soon as a new service can run a task. Airflow's scheduler is up before its API, so it retries."""
    return f"""{_HEADER}
with DAG("alive", schedule="@once", start_date=START):
    BashOperator(task_id="stamp", bash_command=STAMP, retries=20, retry_delay=timedelta(seconds=2))
"""


def sensors(count: int) -> str:
    """`count` sensors that start at once, and wait for a run that never comes."""
    return f"""{_HEADER}
for first in range(0, {count}, {SENSORS_PER_DAG}):
    with DAG(f"waiting_{{first}}", schedule="@once", start_date=START):
        for n in range(first, min(first + {SENSORS_PER_DAG}, {count})):
            ExternalTaskSensor(
                task_id=f"s{{n}}",
                external_dag_id="bash",
                external_task_id="t0",
                execution_delta=timedelta(minutes=n + 1),
                mode="reschedule",
                poke_interval=600,
            )
"""


def read_stamps(file: Path) -> list[float]:
    # Bash writes the locale's decimal mark.
    return [float(line.replace(",", ".")) for line in file.read_text().split()]
