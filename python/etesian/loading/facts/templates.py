"""What a task's templates name. Plain expressions go to the engine as text; only the rest needs Jinja."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from etesian.authoring import skip_tests
from etesian.config import settings
from etesian.loading.facts.sources import argument, overrides
from etesian.values.fields import ResolveMixin, members

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_ATOM = r"""(?:[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*|'[^'\\{}]*'|"[^"\\{}]*"|-?[1-9]\d*|0)"""
_ARGUMENT = rf"(?:[A-Za-z_]\w* ?= ?)?{_ATOM}"
_STEP = rf"\.[A-Za-z_]\w*|\[{_ATOM}\]|\((?:{_ARGUMENT}(?:, ?{_ARGUMENT})*)?\)"
_PLAIN = re.compile(rf"\{{\{{ *[A-Za-z_]\w*(?:{_STEP})* *(?:\| *[dt]s(?:_nodash)? *)?\}}\}}", re.ASCII)
_MARK = re.compile(r"\{[{%#]")
_RENDERING = ("render_template_fields", "render_template", "_do_render_template_fields", "get_template_env")


def of_dag(dag: DAG) -> dict[str, Any]:
    undefined = dag.template_undefined or (dag.jinja_environment_kwargs or {}).get("undefined")
    return {
        "template_names": sorted(map(str, dag.user_defined_macros or ())),
        "lenient_templates": undefined is not None and undefined.__name__ != "StrictUndefined",
    }


def of_task(task: BaseOperator) -> dict[str, Any]:
    kind = task.operator_class
    owner = kind if task.is_mapped else task
    fields = [owner.template_fields] if isinstance(owner.template_fields, str) else owner.template_fields
    values = [
        (field, value) for field in fields if (given := argument(task, field)) is not None for value in members(given)
    ]
    if isinstance(test := skip_tests.of_task(task), str):
        values.append(("skip_if", test))
    suffixes = tuple(owner.template_ext)
    has_options = bool(task.dag.jinja_environment_kwargs)
    uses: list[dict[str, Any]] = []
    pulls: list[dict[str, Any]] = []
    for field, value in values:
        if isinstance(value, ResolveMixin):
            references = value.iter_references()
            pulls += [{"task_id": source.task_id, "key": key} for source, key in references if key != "return_value"]
        elif isinstance(value, str):
            is_file = value is not test and value.endswith(suffixes)
            if is_file or has_options or _MARK.search(_PLAIN.sub(" ", value)):
                uses += _read_with_jinja(task, field, value, is_file)
            elif "{{" in value:
                uses.append({"field": field, "text": "".join(_PLAIN.findall(value))})
    if uses and overrides(kind, *_RENDERING):
        return {"pulls": pulls, "templates": []}
    return {"pulls": pulls, "templates": uses} if uses or has_options else {"pulls": pulls}


def _read_with_jinja(task: BaseOperator, field: str, value: str, is_file: bool) -> list[dict[str, Any]]:
    from etesian.loading.facts import jinja_reading

    uses = [{"field": field, **use} for use in jinja_reading.read(task.dag, value, is_file)]
    for use in uses:
        if "faults" in use and task.upstream_task_ids and _searches_elsewhere(task.dag):
            # An earlier task may write a missing file there.
            use["faults"] = [
                fault | {"unsure": True} if fault["kind"] in ("file", "include") else fault for fault in use["faults"]
            ]
    return uses


def _searches_elsewhere(dag: DAG) -> bool:
    own = tuple(os.path.join(folder, "") for folder in (dag.folder, settings.text("core", "dags_folder")) if folder)
    return not all(
        os.path.join(os.path.abspath(folder), "").startswith(own) for folder in dag.template_searchpath or ()
    )
