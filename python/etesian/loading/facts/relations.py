"""How a task bears on other tasks and other DAGs."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from etesian.authoring import skip_tests
from etesian.loading.facts.sources import argument, lineage, overrides

if TYPE_CHECKING:
    from etesian.authoring.operator import BaseOperator

_EXTERNAL = {"ExternalTaskSensor": "sensor", "TriggerDagRunOperator": "trigger", "ExternalTaskMarker": "marker"}
_RUN_TIME_METHODS = ("execute", "pre_execute", "poke", "render_template_fields")


def of_task(task: BaseOperator) -> dict[str, Any]:
    names = lineage(task.operator_class)
    facts: dict[str, Any] = {}
    if "ShortCircuitOperator" in names:
        reaches_all = argument(task, "ignore_downstream_trigger_rules", True)
        facts["skips"] = "short_circuit" if reaches_all else "short_circuit_direct"
    elif "BranchMixIn" in names and "LatestOnlyOperator" not in names:
        facts["skips"] = "branch"
        if names & {"BranchDateTimeOperator", "BranchDayOfWeekOperator"} and not task.is_mapped:
            choices = [_ids(argument(task, f"follow_task_ids_if_{answer}")) for answer in ("true", "false")]
            facts["choices"] = None not in choices and choices
    elif "SkipMixin" in names and "BaseSensorOperator" not in names:
        facts["may_skip"] = True
    has_hook = skip_tests.of_task(task) or task._pre_execute_hook
    if has_hook or vars(task).get("soft_fail") or vars(task).get("skipped_states"):
        facts["may_skip"] = True
    for name in names & _EXTERNAL.keys():
        facts.update(_external(task, _EXTERNAL[name]))
    return facts


def _ids(value: Any) -> list[str] | None:
    ids = [value] if isinstance(value, str) else value or []
    return sorted(ids) if isinstance(ids, (list, tuple, set)) and all(isinstance(each, str) for each in ids) else None


def _external(task: BaseOperator, kind: str) -> dict[str, Any]:
    dag_id = argument(task, "trigger_dag_id" if kind == "trigger" else "external_dag_id")
    if not isinstance(dag_id, str):
        return {}
    changes = bool(task._pre_execute_hook) or overrides(task.operator_class, *_RUN_TIME_METHODS)
    external: dict[str, Any] = {"kind": kind, "dag_id": dag_id}
    if kind == "trigger":
        external["waits"] = argument(task, "wait_for_completion") is True
        return {"external": external, "changes_target": changes}
    task_ids = _ids(argument(task, "external_task_ids") or argument(task, "external_task_id"))
    group_id = argument(task, "external_task_group_id")
    external.update(task_ids=task_ids or [], group_id=group_id if isinstance(group_id, str) and group_id else None)
    if kind == "sensor":
        external["gives_up"] = bool(argument(task, "soft_fail"))
        states = argument(task, "allowed_states") or ["success"]
        external["allowed_states"] = [str(getattr(state, "value", state)) for state in states]
        delta = argument(task, "execution_delta") or timedelta(0)
        code_decides = changes or task.is_mapped or overrides(task.operator_class, "_get_dttm_filter")
        if isinstance(delta, timedelta) and task_ids is not None and not code_decides:
            external["delta"] = None if argument(task, "execution_date_fn") else delta.total_seconds()
    return {"external": external, "changes_target": changes}
