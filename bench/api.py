"""Measures the REST API on a large history, and what its load does to scheduling."""

import json
import multiprocessing
import statistics
import time
from dataclasses import replace

from bench.engine import BenchError
from bench.options import command_line
from bench.served import CHAIN, HEADING, RUNS, TASKS, Client, serving, table_row

CLIENTS = 4
INSTANCES = "dags/~/dagRuns/~/taskInstances"
REQUESTS = {
    "100 DAGs": "dags?limit=100&offset={offset}",
    "DAGs by tag and last run": "dags?tags=team3&last_dag_run_state=success",
    "the UI's DAG list": "etesian/overview",
    "one DAG's runs": "dags/{dag}/dagRuns?order_by=-run_after",
    "the latest runs of all DAGs": "dags/~/dagRuns?order_by=-run_after",
    "one DAG's task instances": "dags/{dag}/dagRuns/~/taskInstances?limit=100",
    "the task instances of all DAGs": INSTANCES,
    "those that succeeded": f"{INSTANCES}?state=success",
    "those that failed, the last to end first": f"{INSTANCES}?state=failed&order_by=-end_date",
    "all of them, the last to start first": f"{INSTANCES}?order_by=-start_date",
    "those of the last day's logical dates": f"{INSTANCES}?logical_date_gte={{yesterday}}",
    "one DAG's grid": "etesian/dags/{dag}/grid",
    "the large DAG's grid": "etesian/dags/wide/grid",
}


def keep_asking(client: Client) -> None:
    own = replace(client)  # With a connection of its own.
    while True:
        for template in REQUESTS.values():
            own.latencies(template, 3)


def milliseconds_a_task(client: Client) -> float:
    """The median of five runs of a chain of Bash tasks."""
    durations = []
    for _ in range(5):
        run = "dags/chain/dagRuns/" + json.loads(client.send("dags/chain/dagRuns", {"conf": {}}))["dag_run_id"]
        client.send(f"{run}/wait?interval=0.1")
        ended = json.loads(client.send(run))
        if ended["state"] != "success":
            raise BenchError(f"{run} ended as {ended['state']}")
        durations.append(ended["duration"] * 1000 / CHAIN)
    return float(statistics.median(durations))


def under_load(client: Client) -> float:
    askers = [multiprocessing.Process(target=keep_asking, args=(client,)) for _ in range(CLIENTS)]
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
    parser = command_line(__doc__)
    parser.add_argument("--dags", type=int, default=1000, help=f"each has {RUNS} runs of {TASKS} tasks")
    parser.add_argument("--requests", type=int, default=100, help="of each kind")
    options = parser.parse_args()
    with serving(options.etesian, options.dags) as client:
        print(HEADING)
        for name, template in REQUESTS.items():
            print(table_row(name, client.latencies(template, options.requests)), flush=True)
        alone, loaded = milliseconds_a_task(client), under_load(client)
    print(f"\n| A chain of {CHAIN} Bash tasks | Time for each task |\n|---|---|\n| alone | {alone:.1f} ms |")
    print(f"| while {CLIENTS} clients make those requests without pause | {loaded:.1f} ms |")


if __name__ == "__main__":
    main()
