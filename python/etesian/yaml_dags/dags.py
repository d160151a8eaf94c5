"""Makes one DAG from its definition."""

from __future__ import annotations

import os
from datetime import date, datetime, time
from typing import Any, NamedTuple

from etesian import dialect
from etesian.authoring import source_signs
from etesian.authoring.dag import DAG
from etesian.authoring.errors import DagError, Diagnostic, diagnostic
from etesian.authoring.node import DAGNode
from etesian.authoring.task_group import TaskGroup
from etesian.dialect import Sign
from etesian.values.fields import as_list
from etesian.yaml_dags.arguments import Arguments, Part, Scope, place_of
from etesian.yaml_dags.assets import lineage_from, schedule_from
from etesian.yaml_dags.old_forms import timetable_from
from etesian.yaml_dags.tasks import Tasks
from etesian.yaml_dags.values import zone_named


class Built(NamedTuple):
    dag: DAG
    part: Part
    signs: list[Sign]
    warnings: list[Diagnostic]


def build_dag(part: Part, objects: list[Any]) -> Built:
    """`objects` are those that a loader script has put in the definition."""
    scope = Scope(objects)
    warnings: list[Diagnostic] = []
    settings = _settings(part, scope, warnings)
    dag = scope.at(place_of(part), lambda: DAG(part["name"], **settings))
    groups: dict[str, TaskGroup] = {}
    for group in part["groups"]:
        groups[group["name"]] = _group(group, groups.get(group["parent"], dag.task_group), scope)
    tasks = Tasks(part["tasks"], dag, groups, scope)
    nodes: dict[str, DAGNode] = {**groups, **{task["name"]: tasks.named(task["name"]) for task in part["tasks"]}}
    for upstream, downstream in part["links"]:
        nodes[downstream].set_upstream(nodes[upstream])
    # It has served for the dates beside it.
    dag._used_default_args = ("timezone",)
    return Built(dag, part, _signs(part, scope), warnings)


def _settings(part: Part, scope: Scope, warnings: list[Diagnostic]) -> dict[str, Any]:
    arguments = Arguments(part["arguments"], scope)
    arguments.load_callbacks()
    for name in ("schedule", "schedule_interval"):
        arguments.convert(name, lambda given: timetable_from(given, scope.finder))
        arguments.convert_with_folder(name, schedule_from)
    for name in ("user_defined_macros", "user_defined_filters"):
        arguments.convert(name, scope.finder.macros)
    arguments.convert_with_folder("template_searchpath", _search_path)
    arguments.convert_with_folder("doc_md_file_path", _content)
    arguments.rename("doc_md_file_path", "doc_md")
    passed = arguments.values.pop("doc_md_python_arguments", None) or {}
    arguments.load_function("doc_md_python_callable")
    arguments.convert("doc_md_python_callable", lambda function: function(**passed))
    arguments.rename("doc_md_python_callable", "doc_md")
    defaults = _defaults(part, scope)
    for each, parts in ((arguments, part["arguments"]), (defaults, part["default_args"])):
        # The engine has already placed the dates that it could read.
        for name in (one["name"] for one in parts if one["name"] in ("start_date", "end_date") and _is_object(one)):
            _put_in_zone(each, name, warnings)
    arguments.values.pop("timezone", None)
    return {**arguments.values, "default_args": defaults.values}


def _is_object(part: Part) -> bool:
    return isinstance(part["value"], dict) and part["value"]["kind"] != "moment"


def _put_in_zone(arguments: Arguments, name: str, warnings: list[Diagnostic]) -> None:
    given = arguments.values[name]
    if not isinstance(given, date):
        return
    moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    placed = arguments.values[name] = moment.replace(tzinfo=zone_named(arguments.values.get("timezone") or "UTC"))
    if moment.tzinfo and str(moment.tzinfo) != str(placed.tzinfo):
        cause = f"the zone of {name} is dropped, as dag-factory drops it: the date is {placed.isoformat()}"
        warnings.append(diagnostic(arguments.places[name], cause, "name its zone in `timezone` beside it"))


def _defaults(part: Part, scope: Scope) -> Arguments:
    defaults = Arguments(part["default_args"], scope)
    defaults.load_callbacks()
    for name in ("inlets", "outlets"):
        defaults.convert_with_folder(name, lineage_from)
    return defaults


def _group(part: Part, parent: TaskGroup, scope: Scope) -> TaskGroup:
    values = {name: value for name, value in Arguments(part["arguments"], scope).values.items() if value is not None}
    values["default_args"] = _defaults(part, scope).values
    return scope.at(place_of(part), lambda: TaskGroup(part["name"], parent_group=parent, **values))


def _search_path(given: Any, folder: str) -> list[str]:
    folders = [os.path.join(folder, each) for each in as_list(given)]
    for missing in (each for each in folders if not os.path.isdir(each)):
        raise DagError(f"template_searchpath has {missing}, which is not a folder")
    return folders


def _content(file: str, folder: str) -> str:
    with open(os.path.join(folder, file), encoding="utf-8-sig") as opened:
        return opened.read()


def _signs(part: Part, scope: Scope) -> list[Sign]:
    """Those of its keys, of its import paths, and of the users' modules that it names."""
    signs = dialect.noted_signs(scope.globals)
    for task in part["tasks"]:
        if number := source_signs._dialect_of_import(task["maker"]):
            signs.append(Sign(number, task["maker"], task["file"], task["maker_line"]))
    for module in scope.finder.modules.values():
        if source_signs._is_users(module.__name__):
            signs += source_signs.signs_of(vars(module))
    return signs
