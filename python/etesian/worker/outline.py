"""A task of a C++ DAG as a Python operator, where it needs Jinja2 or a plugin's effects (docs/protocol.md)."""

from __future__ import annotations

import json
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from etesian import timezone
from etesian.authoring.dag import DAG
from etesian.client import engine
from etesian.client.channel import Message
from etesian.config import plugins
from etesian.operators.bash import BashOperator
from etesian.operators.empty import EmptyOperator
from etesian.operators.latest_only import LatestOnlyOperator
from etesian.operators.trigger_dagrun import TriggerDagRunOperator
from etesian.runtime import xcom
from etesian.sensors.external_task import ExternalTaskSensor
from etesian.sensors.filesystem import FileSensor
from etesian.sensors.time import DateTimeSensor, TimeDeltaSensor
from etesian.worker.dag_file import DagFile, extend_path

if TYPE_CHECKING:
    from etesian.worker.attempt import Attempt


class OutlinedFile(DagFile):
    """Its DAG has only the job's task, and that task's children."""

    def dag(self, job: Message) -> Any:
        extend_path(job)
        plugins.import_own()
        outline = job["outline"]
        dag = DAG(job["dag_id"], schedule=None, params=json.loads(outline["params"]), tags=outline["tags"])
        dag.dialect = job["dialect"]
        dag.timezone = timezone.parse_timezone(outline["timezone"])
        if task := outline.get("task"):
            kind, arguments = _operator_for(task["native"] or {"kind": "empty"})
            shared = {name: task[name] for name in ("task_id", "owner", "retries", "pool", "do_xcom_push")}
            limit = None if task["timeout"] is None else timedelta(seconds=task["timeout"])
            operator = kind(dag=dag, execution_timeout=limit, **shared, **arguments)
            # A command that ends in ".sh" is still a command, as it is for the engine.
            operator.template_ext = ()
            operator.set_downstream([EmptyOperator(task_id=child, dag=dag) for child in outline["children"]])
        return dag

    def attempt(self, job: Message) -> Attempt:
        attempt = super().attempt(job)
        pull = attempt.ti.xcom_pull

        def pull_lists(task_ids: Any = None, **options: Any) -> Any:
            """A mapped task's Output is a list, even if it has one instance or none."""
            if task_ids not in job["outline"]["mapped"] or options.keys() - {"key"}:
                return pull(task_ids, **options)
            where = {"dag_id": job["dag_id"], "run_id": job["run"]["run_id"], "task_id": task_ids}
            texts = engine.request("xcom.results", **where, key=options.get("key", xcom.XCOM_RETURN_KEY))
            return [json.loads(text) for text in texts]

        vars(attempt.ti)["xcom_pull"] = pull_lists
        return attempt


def _operator_for(form: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The class and the arguments that a native form stands for."""

    def same(*names: str) -> dict[str, Any]:
        return {**{name: form[name] for name in names}, **form.get("sensor", {})}

    match form["kind"]:
        case "bash":
            codes = form["skip_exit_codes"]
            return BashOperator, same("env", "append_env", "cwd") | {
                "bash_command": form["command"],
                "skip_on_exit_code": codes,
            }
        case "trigger_run":
            return TriggerDagRunOperator, same(*form.keys() & {"logical_date"}) | {
                "trigger_dag_id": form["dag_id"],
                "trigger_run_id": form["run_id"],
                "conf": json.loads(form["conf"]),
                "reset_dag_run": form["reset"],
                "skip_when_already_exists": form["skip_if_exists"],
                "wait_for_completion": form["wait"] is not None,
            }
        case "external_sensor":
            return ExternalTaskSensor, same("allowed_states", "failed_states", "skipped_states", "check_existence") | {
                "external_dag_id": form["dag_id"],
                "external_task_ids": form["task_ids"],
                "external_task_group_id": form["group_id"],
                "execution_delta": timedelta(seconds=form["delta"]),
            }
        case "file_sensor":
            return FileSensor, same("recursive") | {"filepath": form["path"], "fs_conn_id": form["conn_id"]}
        case "time_sensor" if "at" in form:
            return DateTimeSensor, same() | {"target_time": form["at"]}
        case "time_sensor":
            return TimeDeltaSensor, same() | {"delta": timedelta(seconds=form["after"])}
        case "latest_only":
            return LatestOnlyOperator, {}
        case _:
            return EmptyOperator, {}
