"""How long `plan` takes for 30 days of 1,000 daily DAGs of ten tasks each."""

import statistics
import tempfile
import time
from pathlib import Path

from bench.engine import BenchError, Home
from bench.options import command_line

DAYS = 30
SOURCE = """\
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("daily_{number}", schedule="{minute} {hour} * * *", start_date=datetime(2024, 1, 1), catchup=True):
    chain(*[BashOperator(task_id=f"t{{n}}", bash_command="true") for n in range(10)])
"""


def seconds_to_plan(home: Home, dags: int, output: str) -> float:
    began = time.perf_counter()
    text = home.run("plan", "--from", "2025-06-01", "--to", f"2025-06-{DAYS}T23:59", "-o", output)
    seconds = time.perf_counter() - began
    runs = text.count('"run_id"' if output == "json" else ": success")
    if runs != dags * DAYS:
        raise BenchError(f"the plan has {runs} runs, not {dags * DAYS}")
    return seconds


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--dags", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(arguments.etesian, Path(folder))
        for number in range(arguments.dags):
            home.write(f"daily_{number}", SOURCE.format(number=number, minute=number % 60, hour=number % 24))
        home.run("dags", "list")
        print(f"| `plan` of {DAYS} days of {arguments.dags:,} loaded DAGs | Median of 3 | Target |\n|---|---|---|")
        for output in "text", "json":
            median = statistics.median(seconds_to_plan(home, arguments.dags, output) for _ in range(3))
            print(f"| as {output} | {median:.2f} s | under 5 s |")


if __name__ == "__main__":
    main()
