"""Cluster policies: functions that may change or refuse every DAG, in `airflow_local_settings` or in a package."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from etesian.authoring import local_settings
from etesian.authoring.errors import DagError, Diagnostic, Unsupported
from etesian.authoring.mutation import mutate
from etesian.exceptions import AirflowClusterPolicyViolation
from etesian.runtime.context import variable_policies
from etesian.utils.entry_points import entry_points_of

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_MODULE = "airflow_local_settings"
_PACKAGED = entry_points_of("airflow.policy")


def hookimpl(function: Any = None, **options: Any) -> Any:
    """Marks a packaged policy. They are found by name here, so it changes nothing."""
    if options.keys() - {"tryfirst", "trylast"}:
        raise Unsupported(f"hookimpl({', '.join(options)}) is not supported for a cluster policy")
    return function or hookimpl


def load_policies() -> list[Any]:
    """The modules that have policies, in the order in which Airflow calls them."""
    local = [importlib.import_module(_MODULE)] if importlib.util.find_spec(_MODULE) else []
    for module in local:
        local_settings.refuse_replaced_variables(module)
    modules = [*local, *(entry.load() for entry in _PACKAGED)]
    variable_policies[:] = hooks(modules, "get_airflow_context_vars")
    return modules


def hooks(policies: list[Any], *names: str) -> Iterator[Callable[[Any], object]]:
    """Of each module, the function with the first of these names."""
    for module in policies:
        yield from [hook for name in names if callable(hook := local_settings.exported(module, name))][:1]


def apply_policies(policies: list[Any], dag: DAG) -> list[Diagnostic]:
    """Returns warnings."""
    for timeout_of in hooks(policies, "get_dagbag_import_timeout"):
        local_settings.refuse_own_import_timeout(timeout_of, dag.fileloc, dag._defined_at)
    for dag_policy in hooks(policies, "dag_policy"):
        _apply(dag_policy, dag, f"DAG {dag.dag_id!r}")
    # Airflow 1.10 calls it `policy`.
    for task_policy in hooks(policies, "task_policy", "policy"):
        for task in dag.tasks:
            _apply(task_policy, task, f"task {task.task_id!r} of {dag.dag_id!r}")
    mutations = hooks(policies, "task_instance_mutation_hook")
    return [warning for hook in mutations for task in dag.tasks for warning in mutate(hook, task)][:1]


def _apply(policy: Callable[[Any], object], subject: DAG | BaseOperator, described: str) -> None:
    try:
        policy(subject)
    except AirflowClusterPolicyViolation as error:
        raise DagError(f"AirflowClusterPolicyViolation in {described}: {error}", place=subject._defined_at) from error
