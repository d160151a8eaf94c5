"""The DAG file that a job names, imported at most once in a process."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.client.channel import Message
from etesian.config.configuration import airflow_home, conf
from etesian.exceptions import DagNotFound
from etesian.loading.importing import import_dag_file
from etesian.runtime import context
from etesian.worker import sources

if TYPE_CHECKING:
    from etesian.loading.importing import ImportedFile
    from etesian.runtime.dag_run import DagRun
    from etesian.worker.attempt import Attempt


class NotInFile(DagNotFound):
    """The file does not give the DAG or the task that the job names, perhaps only while it is being replaced."""


def extend_path(job: Message) -> None:
    """In Airflow's order, and last, so that a user's `email.py` can't hide the standard one."""
    for folder in (job["dags_folder"], os.path.join(airflow_home(), "config"), job.get("plugins_folder")):
        if folder and folder not in sys.path:
            sys.path.append(folder)
            sources.user_folders.append(os.path.join(folder, ""))


@contextmanager
def _import_limit(job: Message) -> Iterator[None]:
    """Has the engine time the import, for the jobs that don't have that limit as a whole."""
    if job["job"] not in ("attempt", "callback", "render"):
        yield
        return
    engine.notify({"op": "importing"})
    try:
        yield
    finally:
        engine.notify({"op": "imported"})


class DagFile:
    def __init__(self) -> None:
        self._imported: ImportedFile | None = None
        self._environments: dict[str, Any] = {}

    def imported(self, job: Message) -> ImportedFile:
        if self._imported is None:
            extend_path(job)
            # A file that makes many DAGs may look at these, and make only the one that is wanted.
            hints = {context.PARSING_DAG_ID: job.get("dag_id"), context.PARSING_TASK_ID: job.get("task_id")}
            hints = {name: value for name, value in hints.items() if value}
            os.environ.update(hints)  # type: ignore[arg-type]
            with _import_limit(job):
                self._imported = import_dag_file(job["file"], job["dags_folder"], job.get("dialect"))
            for name in hints:
                os.environ.pop(name, None)
        return self._imported

    def dag(self, job: Message) -> Any:
        imported = self.imported(job)
        dag_id = job.get("dag_id") or job["run"]["dag_id"]
        if dag_id not in imported.dags:
            for error in imported.errors:
                print(error.get("detail") or error["cause"])
            causes = [f"{error['file']}:{error['line']}: {error['cause']}" for error in imported.errors]
            raise NotInFile("; ".join([f"{job['file']} no longer gives the DAG '{dag_id}'", *causes]))
        dag = imported.dags[dag_id]
        if job.get("dialect", dag.dialect) != dag.dialect:
            dag.dialect = job["dialect"]
        return dag

    def environment(self, dag: Any) -> Any:
        """The DAG's Jinja environment, with the templates that were compiled ahead."""
        if dag.dag_id not in self._environments:
            self._environments[dag.dag_id] = dag.get_template_env()
        return self._environments[dag.dag_id]

    def run(self, job: Message) -> DagRun:
        from etesian.runtime.dag_run import DagRun
        from etesian.runtime.records import as_in_context

        run = DagRun.from_row(job["run"])
        run.dag = dag = self.dag(job)
        run.state, run.run_type = as_in_context(run.state, dag.dialect), as_in_context(run.run_type, dag.dialect)
        return run

    def attempt(self, job: Message) -> Attempt:
        from etesian.runtime.task_instance import TaskInstance
        from etesian.worker.attempt import Attempt

        run = self.run(job)
        ti = TaskInstance.from_row(job, run)
        if ti.task is None:
            raise NotInFile(f"DAG '{run.dag_id}' in {job['file']} no longer has the task '{ti.task_id}'")
        ti.job = job
        for setting in job.get("known_settings", ()):
            conf.learn(*setting)
        if job.get("has_custom_timetable") and job["removed_names"]:
            from etesian.worker.timetable_job import add_neighbours

            add_neighbours(job, run)
        return Attempt(ti, self.environment(run.dag))
