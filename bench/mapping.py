"""Whether mapping is linear: a task mapped over many items, and a reduce after it, against a tenth as many."""

import tempfile
import time
from pathlib import Path

from bench.engine import BenchError, Home, standalone
from bench.options import command_line

GROWTH = 10
MOST_TIMES_AS_LONG = 12

DAG = """
import os, time
from airflow.sdk import DAG, task

with DAG("mapped", schedule=None):

    @task
    def items(dag_run):
        return list(range(dag_run.conf["count"]))

    @task
    def double(number):
        return 2 * number

    @task
    def total(numbers, dag_run):
        count = dag_run.conf["count"]
        assert sum(numbers) == count * (count - 1)
        with open(os.environ["STAMPS"], "a") as file:
            print(time.time(), file=file)

    total(double.expand(number=items()))
"""


def measure(etesian: Path, counts: list[int]) -> list[float]:
    """Seconds from each trigger to the end of its reduce, under the service."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(etesian, Path(folder))
        home.env["AIRFLOW__CORE__MAX_MAP_LENGTH"] = str(max(counts))
        home.write("mapped", DAG)
        seconds = []
        with standalone(home) as service:
            # The first run, which is not counted, warms the interpreter.
            for count in [GROWTH, *counts]:
                began = time.time()
                home.run("dags", "trigger", "mapped", "--conf", f'{{"count": {count}}}')
                service.wait_for(f"the reduce of {count} items", lambda: home.stamp_count() == 1)
                seconds.append(float(home.stamps_file.read_text()) - began)
                home.stamps_file.write_text("")
        return seconds[1:]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="the larger of the two sizes")
    arguments = parser.parse_args()
    counts = [arguments.items // GROWTH, arguments.items]
    try:
        small, large = measure(arguments.etesian, counts)
    except BenchError as error:
        raise SystemExit(str(error)) from None
    verdict = "met" if large <= small * MOST_TIMES_AS_LONG else "**missed**"
    print("| Figure | etesian | Goal |\n|---|--:|---|")
    for count, taken in zip(counts, (small, large), strict=True):
        print(f"| map over {count:,} items, and reduce | {taken:.1f} s ({1000 * taken / count:.1f} ms an item) | |")
    print(f"| the larger against the smaller | {large / small:.1f} times | at most {MOST_TIMES_AS_LONG}: {verdict} |")


if __name__ == "__main__":
    main()
