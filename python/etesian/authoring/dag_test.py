"""`DAG.test()`: one run of a DAG, made by `etesian dags test`."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.errors import DagError, Unsupported
from etesian.authoring.scope import DagContext
from etesian.authoring.timetables import iso
from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime.dag_run import DagRun, find_runs

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG


def run_dag(
    dag: DAG,
    execution_date: datetime | None = None,
    run_conf: dict[str, Any] | None = None,
    conn_file_path: str | None = None,
    variable_file_path: str | None = None,
    *,
    logical_date: datetime | None = None,
    run_after: datetime | None = None,
    use_executor: bool = False,
    mark_success_pattern: re.Pattern[str] | str | None = None,
) -> DagRun:
    """Returns the finished run, whether it succeeded or not. Its tasks run in processes that import the DAG's file."""
    if DagContext.importing or engine.in_job():
        raise DagError("dag.test() was called while the file was loaded", 'put it under `if __name__ == "__main__":`')
    date = logical_date or execution_date or run_after or timezone.utcnow()
    if run_after not in (None, date):
        raise Unsupported("dag.test() cannot give a run_after apart from the logical date", "pass only one of them")
    dag.validate()
    command = [
        engine.executable(),
        "dags",
        "test",
        dag.dag_id,
        str(iso(date)),
        f"--subdir={os.path.abspath(dag.fileloc)}",
    ]
    if run_conf is not None:
        command.append(f"--conf={json.dumps(run_conf)}")
    if mark_success_pattern is not None:
        command.append(f"--mark-success-pattern={getattr(mark_success_pattern, 'pattern', mark_success_pattern)}")
    environment = {
        **os.environ,
        **_as_environment("AIRFLOW_CONN_", conn_file_path),
        **_as_environment("AIRFLOW_VAR_", variable_file_path),
        # Whatever the file could import here, it can import there.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
    }
    began = timezone.utcnow()
    sys.stdout.flush()
    finished = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")
    for run in find_runs(dag.dag_id, logical_dates=[iso(date)]):
        if run.end_date and run.end_date >= began:
            sys.stderr.write(finished.stderr)
            return run
    raise AirflowException(
        f"dag.test() made no run of {dag.dag_id!r}. The DAG has to be one that importing {dag.fileloc} defines.\n"
        + finished.stderr
    )


def _as_environment(prefix: str, path: str | None) -> dict[str, str]:
    """The Variables or Connections of a JSON, YAML or .env file."""
    if path is None:
        return {}
    with open(path, encoding="utf-8-sig") as file:
        if os.fspath(path).endswith(".env"):
            lines = (line.strip() for line in file)
            entries = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
        elif os.fspath(path).endswith(".json"):
            entries = json.load(file)
        else:
            import yaml

            entries = yaml.safe_load(file) or {}
    return {
        prefix + key.upper(): value if isinstance(value, str) else json.dumps(value) for key, value in entries.items()
    }
