"""Work done once before forking, so that no child has to do it."""

from __future__ import annotations

import contextlib
import functools
import importlib
import logging
import os
from datetime import datetime, timezone
from typing import Any

from etesian.client import engine
from etesian.client.channel import Channel, Message
from etesian.config.configuration import conf
from etesian.worker.dag_file import DagFile

# A one-off command needs only a few children, and would lose more by preloading than they gain.
_FORKS_OF_A_SHORT_COMMAND = 3
# Each costs about half a millisecond, whether or not its task ever runs in Python.
_MAX_TEMPLATES_COMPILED_AHEAD = 300
# Python rewrites a function's bytecode during its first calls, and a child that did so would copy those pages.
_WARM_UP_RUNS = 12


def _import(*names: str) -> None:
    for name in names:
        importlib.import_module(name)


def essentials() -> None:
    """What nearly every DAG file needs."""
    _import("airflow", "etesian.loading.document", "etesian.operators.bash", "etesian.operators.python")


def when_busy(forks: int) -> None:
    if forks == _FORKS_OF_A_SHORT_COMMAND:
        _import("etesian.worker.tracking", "etesian.operators.trigger_dagrun", "etesian.operators.latest_only")
        _import("etesian.sensors.external_task", "etesian.sensors.python", "etesian.sensors.filesystem")
        everything()


@functools.cache
def everything() -> None:
    """What attempts need. It must come before any user's code, which could patch what the warm-up calls."""
    _import("airflow.models", "airflow.sdk", "airflow.decorators", "airflow.operators.bash", "airflow.operators.python")
    _import("etesian.operators.empty", "etesian.hooks.subprocess")
    _import("etesian.utils.jinja", "etesian.worker.callbacks", "_strptime")
    environment = dict(os.environ)
    logging.disable()
    # The warm-up's result must not reach the users' backend.
    os.environ.pop("AIRFLOW__CORE__XCOM_BACKEND", None)
    with engine.answered_by(_NoEngine()):
        job, file = _warm_up_job()
        for _ in range(_WARM_UP_RUNS):
            result = file.attempt(job).run()
            assert result["outcome"] == "success", result
    conf.forget()
    logging.disable(logging.NOTSET)
    for name in [name for name in os.environ if name.startswith("AIRFLOW_CTX_")]:
        del os.environ[name]
    os.environ.update(environment)


def for_dags(file: DagFile, dags: list[Any]) -> None:
    from etesian.runtime import templating
    from etesian.utils import jinja

    conf.get("core", "dag_run_conf_overrides_params", fallback=None)
    for setting in (("workers", "secrets_backend"), ("secrets", "backend"), ("state_store", "clear_on_success")):
        conf.get(*setting, fallback=None)
    budget = _MAX_TEMPLATES_COMPILED_AHEAD
    for dag in dags:
        # A DAG with bad Jinja options fails in its attempts, where the error is seen.
        with contextlib.suppress(Exception):
            env = file.environment(dag)
            for source in (source for task in dag.tasks for source in templating.template_sources(task)):
                if not budget:
                    return
                budget -= jinja.compile_ahead(source, env)


class _NoEngine(Channel):
    def __init__(self) -> None:
        pass

    def send(self, message: Message) -> None:
        pass

    def ask(self, message: Message) -> Message:
        return {"value": None}


def _warm_up_job() -> tuple[Message, DagFile]:
    from etesian.authoring.dag import DAG
    from etesian.operators.python import PythonOperator

    dag = DAG("warm_up", schedule=None)
    PythonOperator(task_id="task", python_callable=lambda text, ds: ds, op_args=["{{ ti.task_id }} {{ ds }}"], dag=dag)

    class OneDag(DagFile):
        def dag(self, job: Message) -> Any:
            return dag

    date = datetime(2000, 1, 1, tzinfo=timezone.utc).isoformat()
    dates = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end", "run_after"), date)
    run = {"dag_id": dag.dag_id, "run_id": "run", "run_type": "scheduled", "state": "running", **dates}
    return {"task_id": "task", "state": "running", "try_number": 1, "start_date": date, "run": run}, OneDag()
