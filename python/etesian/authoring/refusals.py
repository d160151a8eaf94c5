"""Arguments of Airflow's that etesian would not honour. tests/providers checks that none is missing here."""

from __future__ import annotations

import os
import pwd
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import Unsupported
from etesian.config import settings

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


def of_dag(dag: DAG) -> Iterator[Unsupported]:
    """What keeps a DAG from loading."""
    if _says_something(dag.access_control):
        yield Unsupported(
            "access_control is not supported: every role reaches every DAG",
            "if that is acceptable, remove it, or set dag.access_control = None in a dag_policy",
        )


def of_task(task: BaseOperator) -> Iterator[Unsupported]:
    """What keeps a task's DAG from loading."""
    if task.run_as_user and task.run_as_user != pwd.getpwuid(os.geteuid()).pw_name:
        yield Unsupported(f"run_as_user={task.run_as_user!r} is not supported", "use `sudo -u` in the task's command")
    if task.executor and task.executor.rpartition(".")[2] != (in_use := executor_in_use()):
        yield Unsupported(f"executor={task.executor!r} is not supported", f"remove it: every task runs on {in_use}")


def of_running(task: BaseOperator) -> Unsupported | None:
    """What fails this task alone, before it does anything. The test commands use no executor, and so do run it."""
    if not _says_something(task.executor_config) or not task.operator_class._reaches_an_executor():
        return None
    return Unsupported(
        "executor_config is not supported, so the task fails instead of running without it",
        "remove it, or clear it in a task_policy; to run in a pod, use KubernetesPodOperator",
    )


def executor_in_use() -> str:
    return (settings.text("core", "executor") or "LocalExecutor").rpartition(".")[2]


def _says_something(value: Any) -> bool:
    """False for `{}`, and for the likes of `{"KubernetesExecutor": {}}`."""
    if isinstance(value, Mapping):
        return any(map(_says_something, value.values()))
    return value is not None and value not in ([], (), set())
