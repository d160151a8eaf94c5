"""Cluster policies: the functions of `airflow_local_settings` that may change or refuse every DAG."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import DagError, Place, Unsupported
from etesian.exceptions import AirflowClusterPolicyViolation

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_MODULE = "airflow_local_settings"
_REFUSED = {
    "task_instance_mutation_hook": "set the same attributes on the task in task_policy",
    "get_airflow_context_vars": "set the variables in the environment of etesian, or in a task's env",
}


def load_policies() -> ModuleType | None:
    if importlib.util.find_spec(_MODULE) is None:
        return None
    module = importlib.import_module(_MODULE)
    for name, fix in _REFUSED.items():
        if hook := getattr(module, name, None):
            line = hook.__code__.co_firstlineno if hasattr(hook, "__code__") else 0
            raise Unsupported(f"the cluster policy {name} is not supported", fix, Place(module.__file__ or "", line))
    return module


def apply_policies(policies: ModuleType | None, dag: DAG) -> None:
    if dag_policy := getattr(policies, "dag_policy", None):
        _apply(dag_policy, dag, f"DAG {dag.dag_id!r}")
    # Airflow 1.10 calls it `policy`.
    task_policy = getattr(policies, "task_policy", None) or getattr(policies, "policy", None)
    if callable(task_policy):
        for task in dag.tasks:
            _apply(task_policy, task, f"task {task.task_id!r} of {dag.dag_id!r}")


def _apply(policy: Callable[[Any], object], subject: DAG | BaseOperator, described: str) -> None:
    try:
        policy(subject)
    except AirflowClusterPolicyViolation as error:
        raise DagError(f"AirflowClusterPolicyViolation in {described}: {error}", place=subject._defined_at) from error
