"""Loads and runs a folder of DAGs with whichever `airflow` this interpreter imports, and writes what happened.

Usage: observe.py FOLDER OUT JOBS PATTERN, where PATTERN matches the ids of the DAGs to run.
"""

import contextlib
import json
import os
import re
import signal
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

from airflow.models.dagbag import DagBag

LOGICAL_DATE = datetime(2025, 6, 3, tzinfo=timezone.utc)
RUN_TIMEOUT_S = 300


def text(state):
    return getattr(state, "value", state)


def states_of_a_run(dag):
    run = dag.test(**{"logical_date" if hasattr(dag, "deadline") else "execution_date": LOGICAL_DATE})
    tasks = {
        ti.task_id + (f"[{ti.map_index}]" if ti.map_index >= 0 else ""): text(ti.state)
        for ti in run.get_task_instances()
    }
    return {"state": text(run.state), "tasks": tasks}


def start(dag, result):
    """Forks, since importing Airflow takes longer than most of the runs."""
    if pid := os.fork():
        return pid
    os.setsid()
    try:
        outcome = states_of_a_run(dag)
    except BaseException as error:
        outcome = {"state": "refused"}
        print(f"{dag.dag_id} made no run: {error}", flush=True)
    result.write_text(json.dumps(outcome))
    os._exit(0)


def run_all(dags, jobs, scratch):
    waiting, deadlines = list(dags), {}
    while waiting or deadlines:
        while waiting and len(deadlines) < jobs:
            dag = waiting.pop(0)
            deadlines[start(dag, scratch / f"{dag.dag_id}.run")] = time.monotonic() + RUN_TIMEOUT_S
        time.sleep(0.05)
        for pid, deadline in list(deadlines.items()):
            if os.waitpid(pid, os.WNOHANG)[0]:
                del deadlines[pid]
            elif time.monotonic() > deadline:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
    results = {dag.dag_id: scratch / f"{dag.dag_id}.run" for dag in dags}
    return {
        key: json.loads(file.read_text()) if file.exists() else {"state": "no end"} for key, file in results.items()
    }


def main(folder, out, jobs, pattern):
    bag = DagBag(folder)
    dags = sorted(bag.dags.values(), key=lambda dag: dag.dag_id)
    observed = {
        "import_errors": {os.path.relpath(file, folder): error for file, error in bag.import_errors.items()},
        "edges": {dag.dag_id: {task.task_id: sorted(task.downstream_task_ids) for task in dag.tasks} for dag in dags},
        "runs": run_all([dag for dag in dags if re.fullmatch(pattern, dag.dag_id)], int(jobs), Path(out).parent),
    }
    Path(out).write_text(json.dumps(observed))


if __name__ == "__main__":
    main(*sys.argv[1:])
