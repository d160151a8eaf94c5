"""Starts `etesian dags test` for one run of a DAG, and returns that run."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TextIO

from etesian import timezone
from etesian.authoring.errors import DagError
from etesian.authoring.scope import DagContext
from etesian.authoring.timetables import iso
from etesian.client import engine
from etesian.dag_test.caller import Caller
from etesian.exceptions import AirflowException
from etesian.runtime.dag_run import DagRun
from etesian.runtime.scratch import scratch
from etesian.utils.types import NOTSET, ArgNotSet
from etesian.worker.in_process import leaving_no_trace
from etesian.worker.relay import CALLER_VARIABLE

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG


_COMMON_ARGUMENTS = ("run_conf", "conn_file_path", "variable_file_path", "use_executor", "mark_success_pattern")


def run_dag(dag: DAG, *args: Any, **kwargs: Any) -> DagRun:
    """Airflow 2's first argument is `execution_date`. Airflow 3's are `run_after` and `logical_date`."""
    is_of_2 = bool(args) and (dag.dialect == 2 or any(isinstance(each, dict) for each in args[1:2]))
    names = (*(("execution_date",) if is_of_2 else ("run_after", "logical_date")), *_COMMON_ARGUMENTS)
    if len(args) > len(names):
        raise TypeError(f"dag.test() takes at most {len(names)} arguments, and was given {len(args)}")
    return _run_dag(dag, **dict(zip(names, args, strict=False)), **kwargs)


def _run_dag(
    dag: DAG,
    *,
    execution_date: datetime | None = None,
    run_conf: dict[str, Any] | None = None,
    conn_file_path: str | None = None,
    variable_file_path: str | None = None,
    logical_date: datetime | ArgNotSet | None = NOTSET,
    run_after: datetime | None = None,
    use_executor: bool = False,
    mark_success_pattern: re.Pattern[str] | str | None = None,
) -> DagRun:
    """Returns the finished run, whether it succeeded or not.

    Its tasks run in this process. With `use_executor` they run in others, which import the DAG's file.
    """
    if DagContext.importing or engine.in_job():
        raise DagError("dag.test() was called while the file was loaded", 'put it under `if __name__ == "__main__":`')
    date = (execution_date or timezone.utcnow()) if isinstance(logical_date, ArgNotSet) else logical_date
    dag.validate()
    words = ["dags", "test", dag.dag_id, str(iso(date)) if date else "--no-logical-date"]
    if run_after is not None:
        words.append(f"--run-after={iso(run_after)}")
    if run_conf is not None:
        words.append(f"--conf={json.dumps(run_conf)}")
    if mark_success_pattern is not None:
        words.append(f"--mark-success-pattern={getattr(mark_success_pattern, 'pattern', mark_success_pattern)}")
    # Runs that were made by hand would hide the stored one.
    scratch.forget(dag.dag_id)
    # No clock tells which run is new, since the test may have frozen ours.
    earlier = [run.start_date for run in _test_runs(dag.dag_id, date)]
    secrets = _as_environment("AIRFLOW_CONN_", conn_file_path) | _as_environment("AIRFLOW_VAR_", variable_file_path)
    with leaving_no_trace({**os.environ, **secrets}):
        complaints = _run_elsewhere(dag, words) if use_executor else _run_here(dag, words)
    for run in _test_runs(dag.dag_id, date):
        if run.end_date and run.start_date not in earlier:
            sys.stderr.write(complaints)
            run.dag = dag
            return run
    hint = f" With use_executor, the DAG has to be one that importing {dag.fileloc} defines." if use_executor else ""
    raise AirflowException(f"dag.test() made no run of {dag.dag_id!r}.{hint}\n{complaints}")


def _test_runs(dag_id: str, date: datetime | None) -> list[DagRun]:
    """Those of one logical date, or else all."""
    rows = engine.request("run.find", dag_id=dag_id, logical_dates=[iso(date)] if date else None)
    return [DagRun.from_row(row) for row in rows if row.get("is_test")]


def _run_elsewhere(dag: DAG, words: list[str]) -> str:
    with contextlib.closing(_Command([*words, f"--subdir={os.path.abspath(dag.fileloc)}"], {})) as command:
        command.is_running(wait=True)
    return command.complaints


def _run_here(dag: DAG, words: list[str]) -> str:
    with _private_folder() as folder:
        # The DAG may be in no file, so the engine is given one that stands for it. Nothing imports it.
        file = os.path.join(os.path.realpath(folder), "dag.py")
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)
        os.write(descriptor, b"# Stands for the airflow DAG of a call to dag.test().\n")
        os.close(descriptor)
        # A callback may have to wait for a long task, or for someone at a breakpoint.
        variables = {CALLER_VARIABLE: file, "AIRFLOW__ETESIAN__CALLBACK_TIMEOUT": str(365 * 24 * 3600)}
        with (
            contextlib.closing(Caller(dag, file)) as caller,
            contextlib.closing(_Command([*words, f"--subdir={file}"], variables)) as command,
        ):
            caller.serve(command.is_running)
    return command.complaints


@contextlib.contextmanager
def _private_folder() -> Iterator[str]:
    """Not `TemporaryDirectory`: a test may have mocked it, or may be counting the calls of `shutil.rmtree`."""
    folder = os.path.join(tempfile.gettempdir(), f"etesian-test-{os.urandom(8).hex()}")
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            for entry in os.scandir(folder):
                os.unlink(entry.path)
            os.rmdir(folder)


class _Command:
    """What it prints goes through `sys.stdout`, for `capsys` and notebooks. Closing it stops it."""

    def __init__(self, words: list[str], variables: Mapping[str, str]) -> None:
        self.complaints = ""
        self._errors = os.memfd_create("errors")
        printed, prints = os.pipe()
        # Whatever the DAG's file could import here, it can import there.
        path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        self._pid = engine.spawn(words, {1: prints, 2: self._errors}, {**os.environ, **variables, "PYTHONPATH": path})
        os.close(prints)
        self._copier = threading.Thread(target=_copy, args=(printed, sys.stdout), name="etesian output", daemon=True)
        self._copier.start()

    def is_running(self, wait: bool = False) -> bool:
        if self._pid and engine.has_ended(self._pid, wait):
            self._pid = 0
        return bool(self._pid)

    def close(self) -> None:
        if self.is_running():
            os.kill(self._pid, signal.SIGTERM)
            self.is_running(wait=True)
        # A process that a task has forked may still hold the pipe open.
        self._copier.join(timeout=5)
        self.complaints = os.pread(self._errors, os.fstat(self._errors).st_size, 0).decode(errors="replace")
        os.close(self._errors)


def _copy(descriptor: int, stream: TextIO) -> None:
    with os.fdopen(descriptor, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            # The command would wait for ever on a pipe that nobody reads.
            with contextlib.suppress(ValueError, OSError):
                stream.write(line)
                stream.flush()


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
