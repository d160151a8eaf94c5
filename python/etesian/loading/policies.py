"""Cluster policies: functions that may change or refuse every DAG, in `airflow_local_settings` or in a package."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from etesian.authoring.errors import DagError, Diagnostic, Place, Unsupported
from etesian.config import settings
from etesian.config.entry_points import entry_points_of
from etesian.exceptions import AirflowClusterPolicyViolation
from etesian.loading.mutation import mutate
from etesian.runtime.context import variable_policies

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_MODULE = "airflow_local_settings"
_PACKAGED = entry_points_of("airflow.policy")
# Airflow lets that module replace its own variables. Those that decide a result, with the setting behind each.
_VARIABLES = {
    "ALLOW_FUTURE_EXEC_DATES": ("scheduler", "allow_trigger_in_future"),
    "CHECK_SLAS": ("core", "check_slas"),
    "DAGS_FOLDER": ("core", "dags_folder"),
    "HIDE_SENSITIVE_VAR_CONN_FIELDS": ("core", "hide_sensitive_var_conn_fields"),
    "PLUGINS_FOLDER": ("core", "plugins_folder"),
    "SQL_ALCHEMY_CONN": ("database", "sql_alchemy_conn"),
    "TIMEZONE": ("core", "default_timezone"),
    "USE_JOB_SCHEDULE": ("scheduler", "use_job_schedule"),
}


def hookimpl(function: Any = None, **options: Any) -> Any:
    """Marks a packaged policy. They are found by name here, so it changes nothing."""
    if options.keys() - {"tryfirst", "trylast"}:
        raise Unsupported(f"hookimpl({', '.join(options)}) is not supported for a cluster policy")
    return function or hookimpl


def load_policies() -> list[Any]:
    """The modules that have policies, in the order in which Airflow calls them."""
    local = [importlib.import_module(_MODULE)] if importlib.util.find_spec(_MODULE) else []
    for module in local:
        _refuse_replaced_variables(module)
    modules = [*local, *(entry.load() for entry in _PACKAGED)]
    variable_policies[:] = hooks(modules, "get_airflow_context_vars")
    return modules


def hooks(policies: list[Any], *names: str) -> Iterator[Callable[[Any], object]]:
    """Of each module, the function with the first of these names."""
    for module in policies:
        yield from [hook for name in names if callable(hook := _exported(module, name))][:1]


def apply_policies(policies: list[Any], dag: DAG) -> list[Diagnostic]:
    """Returns warnings."""
    for timeout_of in hooks(policies, "get_dagbag_import_timeout"):
        _refuse_own_import_timeout(timeout_of, dag.fileloc, dag._defined_at)
    for dag_policy in hooks(policies, "dag_policy"):
        _apply(dag_policy, dag, f"DAG {dag.dag_id!r}")
    # Airflow 1.10 calls it `policy`.
    for task_policy in hooks(policies, "task_policy", "policy"):
        for task in dag.tasks:
            _apply(task_policy, task, f"task {task.task_id!r} of {dag.dag_id!r}")
    mutations = hooks(policies, "task_instance_mutation_hook")
    return [warning for hook in mutations for task in dag.tasks for warning in mutate(hook, task)][:1]


def refuse_cpp_dags(policies: list[Any]) -> None:
    """A policy takes Python's objects, which a C++ DAG does not have."""
    for name in ("dag_policy", "task_policy", "policy", "task_instance_mutation_hook", "get_airflow_context_vars"):
        if any(hooks(policies, name)):
            raise Unsupported(
                f"the cluster policy {name} cannot be applied to a C++ DAG",
                "to run C++ DAGs without policies, set [etesian] cpp_dags_bypass_policies = True",
            )


def _apply(policy: Callable[[Any], object], subject: DAG | BaseOperator, described: str) -> None:
    try:
        policy(subject)
    except AirflowClusterPolicyViolation as error:
        raise DagError(f"AirflowClusterPolicyViolation in {described}: {error}", place=subject._defined_at) from error


def pod_mutation_hook(pod: object) -> None:
    """The Kubernetes provider calls this for each pod."""
    for hook in hooks(load_policies(), "pod_mutation_hook"):
        hook(pod)


def _exported(module: Any, name: str) -> Any:
    """As in Airflow, what a local settings module leaves out of its `__all__` does not count."""
    is_hidden = getattr(module, "__name__", "") == _MODULE and name not in getattr(module, "__all__", (name,))
    return None if is_hidden else getattr(module, name, None)


def _refuse_replaced_variables(module: ModuleType) -> None:
    for name, (section, key) in _VARIABLES.items():
        value = _exported(module, name)
        if value is not None and str(value).lower() != (settings.text(section, key) or "").lower():
            cause = f"{name} in airflow_local_settings is not supported"
            raise Unsupported(cause, f"set [{section}] {key} instead", Place(module.__file__ or "", 1))


def _refuse_own_import_timeout(hook: Callable[[str], Any], file: str, place: Place) -> None:
    """The engine sets the limit before the file's process starts, so it cannot ask the hook."""
    wanted, limit = hook(file), float(settings.text("core", "dagbag_import_timeout") or 30)
    if wanted is not None and max(wanted, 0) != max(limit, 0):
        raise Unsupported(
            f"get_dagbag_import_timeout is not supported, and gives this file {wanted} s in place of {limit:g} s",
            "remove it, and set [core] dagbag_import_timeout to the longest that any file needs",
            place,
        )
