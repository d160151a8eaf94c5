"""Times `etesian check` on a folder of ten-task files."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.engine import BenchError
from bench.options import command_line

GOAL_S_PER_FILE = 5 / 1000
# One file in this many has a sensor with a misspelt task, so a check that found nothing cannot pass.
FLAWED_EVERY = 100

SOURCE = """\
from datetime import datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG


def summarise(ti):
    return len(ti.xcom_pull(task_ids="extract"))


with DAG(
    "dag_NUMBER",
    schedule="MINUTE 3 * * *",
    start_date=datetime(2025, 1, 1),
    default_args={"owner": "data", "retries": 2, "retry_delay": timedelta(minutes=5)},
):
    wait = ExternalTaskSensor(
        task_id="wait", external_dag_id="SOURCE", external_task_id="AWAITED", execution_delta=timedelta(minutes=MINUTE)
    )
    extract = BashOperator(task_id="extract", bash_command="extract --day {{ ds }}")
    parts = [
        BashOperator(task_id=f"part_{part}", bash_command="load {{ ti.xcom_pull(task_ids='extract') }} " + str(part))
        for part in range(5)
    ]
    summary = PythonOperator(task_id="summarise", python_callable=summarise)
    publish = BashOperator(task_id="publish", bash_command="publish {{ macros.ds_add(ds, -1) }}")
    wait >> extract >> parts >> summary >> publish >> EmptyOperator(task_id="done")
"""


def write_folder(folder: Path, files: int) -> int:
    """Every DAG waits for the first, which waits for one that lives elsewhere. Returns how many are flawed."""
    flawed = range(1, files, FLAWED_EVERY)
    for number in range(files):
        values = {
            "NUMBER": str(number),
            "MINUTE": str(number % 60),
            "SOURCE": "dag_0" if number else "elsewhere",
            "AWAITED": "publsh" if number in flawed else "publish",
        }
        source = SOURCE
        for name, value in values.items():
            source = source.replace(name, value)
        (folder / f"dag_{number}.py").write_text(source)
    return len(flawed)


def time_check(cli: Path, folder: Path, flawed: int) -> float:
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    start = time.perf_counter()
    result = subprocess.run(
        [cli, "check", folder, "--external", "elsewhere", "-o", "json"],
        env=env | {"AIRFLOW_HOME": str(folder / "no-home")},
        capture_output=True,
        text=True,
    )
    wall = time.perf_counter() - start
    if [finding["code"] for finding in json.loads(result.stdout or "[]")] != ["unknown-external-task"] * flawed:
        raise BenchError(f"check did not find just the {flawed} mistakes:\n{result.stdout[:2000]}{result.stderr}")
    return wall


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        flawed = write_folder(Path(name), options.files)
        times = [time_check(options.etesian, Path(name), flawed) for _ in range(options.repeats)]
    wall = statistics.median(times)
    goal = options.files * GOAL_S_PER_FILE
    print("| Figure | etesian | Goal | Met |\n|---|--:|--:|---|")
    label = f"`check` of {options.files:,} ten-task files, median of {options.repeats}"
    print(f"| {label} | {wall:.2f} s | under {goal:g} s | {'yes' if wall < goal else 'no'} |")


if __name__ == "__main__":
    main()
