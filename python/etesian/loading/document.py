"""Turns a DAG into the document of docs/dag-document.md. Members that have their default are left out."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from etesian import dialect
from etesian.authoring import arguments, lateness, refusals, skip_tests
from etesian.authoring.dialect_difference import dialect_difference, start_date_of
from etesian.authoring.documentation import markdown
from etesian.authoring.timetables import iso, zone_name
from etesian.config import settings
from etesian.loading import facts
from etesian.runtime.alerts import callbacks_of
from etesian.runtime.context import variable_policies
from etesian.utils.types import NOTSET
from etesian.values import assets
from etesian.values.fields import ResolveMixin, as_list, template_values
from etesian.values.params import Param, ParamsDict

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_TASK_DEFAULTS: dict[str, Any] = {
    "upstream": [],
    "owner": "airflow",
    "email": [],
    "trigger_rule": "all_success",
    "retries": 0,
    "retry_delay": 300,
    "retry_multiplier": 2,
    "is_result": False,
    "pool": "default_pool",
    "pool_slots": 1,
    "queue": "default",
    "priority_weight": 1,
    "weight_rule": "downstream",
    "do_xcom_push": True,
    "params": "{}",
    "checked_params": [],
    "callbacks": {},
    "outlets": [],
    "inlets": [],
    "facts": {},
    **dict.fromkeys(
        ("file", "group", "max_retry_delay", "timeout", "sla", "start_date", "end_date", "native", "marker")
    ),
    **dict.fromkeys(("max_active_tis_per_dag", "max_active_tis_per_dagrun", "length", "mapped_group")),
    **dict.fromkeys(("retry_backoff", "depends_on_past", "ignore_first_depends_on_past", "wait_for_downstream"), False),
    **dict.fromkeys(("wait_for_past_depends_before_skipping", "is_setup", "is_teardown"), False),
    "on_failure_fail_dagrun": False,
    "display_name": None,
    "doc_md": None,
}
_LARGEST_PRIORITY = 2**31 - 1


def to_document(dag: DAG) -> dict[str, Any]:
    number = dag.dialect
    start_date = start_date_of(dag)
    difference = dialect_difference(dag) if dag.dialect_is_assumed else None
    ignore_first = settings.dialect_flag("first_run_of_new_task_ignores_past", number)
    return {
        "format": 1,
        "dag_id": dag.dag_id,
        "file": dag._defined_at.file,
        "line": dag._defined_at.line,
        "dialect": number,
        "inferred_dialect": dag.inferred_dialect,
        **({"dialect_is_assumed": True} if dag.dialect_is_assumed else {}),
        **({"dialect_difference": difference} if difference else {}),
        "removed_names": dialect.switch("removed_names_in_templates", number) or dag.inferred_dialect == 2,
        "display_name": dag.dag_display_name,
        "description": dag.description or "",
        "doc_md": markdown(str(dag.doc_md or ""), dag.folder),
        "tags": sorted(set(dag.tags)),
        "renders_native": dag.render_template_as_native_obj,
        "template_searchpath": dag.template_searchpath,
        "timezone": zone_name(dag.timezone),
        "schedule": dag.timetable.schedule_form(),
        "triggered_by": condition.form() if (condition := dag.timetable.asset_condition) else None,
        **_kinds_of_run(dag),
        **({"watchers": watchers} if (watchers := _watchers(condition)) else {}),
        "start_date": iso(start_date),
        "end_date": iso(dag.end_date),
        "catchup": dag.catchup,
        "max_active_runs": dag.max_active_runs,
        "max_active_tasks": dag.max_active_tasks,
        "max_consecutive_failed_runs": dag.max_consecutive_failed_dag_runs,
        "run_timeout": _seconds(dag.dagrun_timeout),
        "paused_upon_creation": None if dag.is_paused_upon_creation is None else bool(dag.is_paused_upon_creation),
        "fail_fast": dag.fail_fast,
        "wait_for_previous_run": dag.wait_for_previous_run,
        **_params(dict(dag.params.items())),
        "param_forms": _param_forms(dag.params),
        "callbacks": _callbacks(dag, dag.dag_id, ("success", "failure")) | lateness.sla_callback_names(dag, _name_of),
        **lateness.deadline_members(dag),
        **_family(dag),
        "groups": [
            {
                "id": group_id,
                "parent": group.parent_group and group.parent_group.group_id,
                "label": group.label,
                "tooltip": group.tooltip,
                "line": group._defined_at.line,
            }
            for group_id, group in dag.task_group.get_task_group_dict().items()
            if group_id is not None
        ],
        "tasks": [_task(task, number, start_date, ignore_first) for task in dag.tasks],
        "edge_labels": [
            {"from": first, "to": second, "label": str(info["label"])}
            for first, edges in sorted(dag.edge_info.items())
            for second, info in sorted(edges.items())
            if info.get("label") is not None
        ],
        "facts": facts.of_dag(dag),
    }


def _kinds_of_run(dag: DAG) -> dict[str, Any]:
    members: dict[str, Any] = {}
    if (timetable := dag.timetable).partitioned or timetable.partitioned_at_runtime:
        members["partitioning"] = timetable.partition_form() | {"at_runtime": bool(timetable.partitioned_at_runtime)}
    if dag.allowed_run_types:
        members["allowed_run_types"] = sorted(map(str, dag.allowed_run_types))
    return members


def _family(dag: DAG) -> dict[str, Any]:
    """The members about SubDAGs. They replace some of the others, since a SubDAG only follows its parent."""
    children = {vars(child)["parent_task_id"]: child.dag_id for child in dag.subdags if child.parent_dag is dag}
    members: dict[str, Any] = {"subdags": children} if children else {}
    if dag.parent_dag:
        members |= {"parent_dag_id": dag.parent_dag.dag_id, "triggered_by": None, "dialect_difference": None}
        top = dag.parent_dag
        while top.parent_dag:
            top = top.parent_dag
        members["paused_upon_creation"] = top.is_paused_upon_creation
    return members


def _task(task: BaseOperator, dialect_number: int, dag_start: datetime | None, ignore_first: bool) -> dict[str, Any]:
    """The dialect is passed in because, until it is settled, each `dag.dialect` looks through all the tasks."""
    dag = task.dag
    starts_later = task.start_date and (dag_start is None or task.start_date > dag_start)
    ends_sooner = task.end_date and (dag.end_date is None or task.end_date < dag.end_date)
    if task.ignore_first_depends_on_past is not None:
        ignore_first = bool(task.ignore_first_depends_on_past)
    members = {
        "task_id": task.task_id,
        "file": None if task._defined_at.file == dag._defined_at.file else task._defined_at.file,
        "line": task._defined_at.line,
        "operator": task.task_type,
        "group": task.task_group and task.task_group.group_id,
        "upstream": sorted(task.upstream_task_ids),
        "display_name": None if task.task_display_name == task.task_id else str(task.task_display_name),
        "doc_md": str(task.doc_md) if task.doc_md else None,
        "owner": str(task.owner),
        "email": [str(address) for address in as_list(task.email)],
        "trigger_rule": str(task.trigger_rule),
        "retries": task.retries,
        "retry_delay": _seconds(task.retry_delay) or 0,
        **_backoff(task.retry_exponential_backoff, dialect_number),
        "max_retry_delay": _seconds(task.max_retry_delay),
        # Airflow takes a timeout of zero for none.
        "timeout": _seconds(task.execution_timeout) or None,
        "sla": lateness.sla_of(task),
        "start_date": iso(task.start_date) if starts_later else None,
        "end_date": iso(task.end_date) if ends_sooner else None,
        "depends_on_past": task.depends_on_past,
        "ignore_first_depends_on_past": ignore_first and task.depends_on_past,
        "wait_for_downstream": task.wait_for_downstream,
        "wait_for_past_depends_before_skipping": bool(task.wait_for_past_depends_before_skipping),
        "pool": task.pool,
        "pool_slots": task.pool_slots,
        "queue": task.queue or "default",
        "priority_weight": max(-_LARGEST_PRIORITY, min(task.priority_weight, _LARGEST_PRIORITY)),
        "weight_rule": str(task.weight_rule),
        "max_active_tis_per_dag": task.max_active_tis_per_dag,
        "max_active_tis_per_dagrun": task.max_active_tis_per_dagrun,
        "is_setup": bool(task.is_setup),
        "is_teardown": bool(task.is_teardown),
        "on_failure_fail_dagrun": bool(task.on_failure_fail_dagrun),
        "do_xcom_push": task.do_xcom_push,
        "is_result": bool(task.returns_dag_result),
        **_params(ParamsDict(task.params).beyond(dag.params)),
        "callbacks": _callbacks(task, task.task_id, ("success", "failure", "retry", "skipped")),
        "length": task.expansion.length_form() if task.expansion else None,
        "mapped_group": task.mapped_group.group_id if task.mapped_group else None,
        "outlets": assets.references(task.outlets),
        "inlets": assets.references(task.inlets),
        "native": _native_form(task),
        "marker": task.marker_form() if hasattr(task, "marker_form") else None,
        "facts": facts.of_task(task),
    }
    return {name: value for name, value in members.items() if value != _TASK_DEFAULTS.get(name, NOTSET)}


def _backoff(given: float, dialect_number: int) -> dict[str, Any]:
    """Airflow 2 reads any number as a flag. In Airflow 3 it is the multiplier, and 1 or none above 0 turns it off."""
    if isinstance(given, bool) or dialect_number == 2:
        return {"retry_backoff": bool(given)}
    return {"retry_backoff": True, "retry_multiplier": min(given, 1e18)} if given > 0 and given != 1 else {}


def _seconds(duration: timedelta | None) -> float | None:
    return None if duration is None else duration.total_seconds()


def _params(params: Mapping[str, Param]) -> dict[str, Any]:
    if not params:
        return {"params": "{}", "checked_params": []}
    defaults = {name: param.value for name, param in params.items() if param.value is not NOTSET}
    return {
        "params": json.dumps(defaults) if _is_plain_json(defaults) else None,
        "checked_params": [name for name, param in params.items() if param.schema or param.value is NOTSET],
    }


def _is_plain_json(value: Any) -> bool:
    """Whether a trip through JSON gives the same value back, so not for a tuple or an integer key."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain_json(member) for key, member in value.items())
    if type(value) is list:
        return all(map(_is_plain_json, value))
    return value is None or type(value) in (str, int, float, bool)


def _callbacks(owner: Any, owner_id: str, events: Iterable[str]) -> dict[str, list[str]]:
    found = {}
    for event in events:
        if given := callbacks_of(owner, event):
            functions = arguments.converted(arguments.callbacks, f"on_{event}_callback", given, owner_id)
            found[event] = [_name_of(function) for function in functions]
    return found


def _name_of(function: Any) -> str:
    """The same in every import, which a repr is not."""
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", None)
    return name if isinstance(name, str) else type(function).__name__


def _native_form(task: BaseOperator) -> dict[str, Any] | None:
    hooks = (task._pre_execute_hook, task._post_execute_hook, task.on_execute_callback, skip_tests.of_task(task))
    if any(hooks) or task.multiple_outputs or task._is_mapped_over or (form := task.native_form()) is None:
        return None
    if form["kind"] == "empty":
        return form
    # A retry policy is given the exception, which only Python raises.
    if refusals.of_running(task) or task.has_retry_policy:
        return None
    if task.expansion or (variable_policies and form["kind"] == "bash"):
        return None
    dag = task.dag
    values = template_values(task)
    if any(isinstance(value, ResolveMixin) or callable(value) for value in values):
        return None
    texts = [value for value in values if isinstance(value, str)]
    # Other delimiters or native rendering can change even a string that looks plain.
    if texts and (dag.jinja_environment_kwargs or dag.render_template_as_native_obj or task._renders_native()):
        return None
    lenient = dag.template_undefined is not None and dag.template_undefined.__name__ != "StrictUndefined"
    if lenient or dag.user_defined_macros or dag.user_defined_filters:
        return None if any(mark in text for text in texts for mark in ("{{", "{%", "{#")) else form
    return form


def _watchers(condition: Any) -> list[dict[str, Any]]:
    """The document's `watchers`, for a DAG's asset condition."""
    forms = []
    for _, asset in condition.iter_assets() if condition else ():
        for watcher in asset.watchers:
            from etesian.runtime import trigger_values

            classpath, arguments = watcher.trigger.serialize()
            text = trigger_values.dumps(dict(sorted(arguments.items())))
            forms.append({"name": str(watcher.name), "asset": asset.form(), "classpath": classpath, "arguments": text})
    return forms


def _param_forms(params: ParamsDict) -> list[dict[str, Any]]:
    """What the form for triggering a run needs to know of each param."""
    return [
        {
            "name": str(name),
            "default": _exact_text(param.value),
            "description": None if param.description is None else str(param.description),
            "schema": json.loads(_exact_text(param.schema) or "{}"),
        }
        for name, param in params.items()
    ]


def _exact_text(value: Any) -> str | None:
    """None unless a form can send the value back unchanged, so also for a tuple, a date, NaN or no default."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return None
    return text if json.loads(text) == value else None
