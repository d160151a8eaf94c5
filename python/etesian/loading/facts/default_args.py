"""The keys of `default_args` that nothing takes."""

from __future__ import annotations

import difflib
import functools
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from etesian.authoring.defaults import argument_names
from etesian.loading.facts.sources import argument, lineage, sources_of

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_argument_names = functools.cache(argument_names)


def of_dag(dag: DAG) -> dict[str, Any]:
    unused = list(_unused(dag, dag.default_args, dag.tasks))
    for group_id, group in dag.task_group_dict.items():
        # A group has its parents' defaults too.
        inherited = group.parent_group.default_args if group.parent_group else {}
        if own := {key: None for key in group.default_args if key not in inherited and key not in dag.default_args}:
            unused += [{**each, "group": group_id} for each in _unused(dag, own, list(group.iter_tasks()))]
    return {"unused_default_args": unused}


def _unused(dag: DAG, defaults: Mapping[str, Any], tasks: list[BaseOperator]) -> Iterator[dict[str, Any]]:
    if not defaults or not tasks:
        return
    taken: set[str] = set().union(*map(_argument_names, {task.operator_class for task in tasks}))
    left = [key for key in defaults if isinstance(key, str) and key not in taken]
    for task in tasks if left else ():
        if "DecoratedOperator" in lineage(task.operator_class):
            taken.update(inspect.signature(argument(task, "python_callable")).parameters)
    for key in left:
        if key in taken or key in dag._used_default_args or _is_looked_up(key, dag):
            continue
        if key in inspect.signature(type(dag)).parameters:
            yield {"key": key, "dag_setting": True}
        else:
            yield {"key": key, "near": _nearest(key, taken)}


def _is_looked_up(key: str, dag: DAG) -> bool:
    """Teams keep values of their own there, and read them back in code or in a template."""
    name = re.escape(key.encode())
    lookup = re.compile(rb"""(?:\[|\.get\()\s*["']%b["']\s*(?:\](?!\s*=[^=])|[,)])|default_args\.%b\b""" % (name, name))
    return any(lookup.search(source) for source in sources_of(dag))


def _nearest(key: str, names: set[str]) -> str | None:
    # `retry` means `retries`, although by spelling alone it is just as near to `retry_delay`.
    plural = key.removesuffix("y") + "ies"
    if plural in names:
        return plural
    return next(iter(difflib.get_close_matches(key, sorted(names), n=1, cutoff=0.75)), None)
