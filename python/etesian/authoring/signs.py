"""Infers a DAG's dialect from the names that its file, that file's helpers and its tasks use."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from etesian.authoring import source_signs
from etesian.authoring.dialect_difference import dialect_difference
from etesian.authoring.errors import Diagnostic, Place, calling_frame, diagnostic
from etesian.authoring.source_signs import REMOVED_CONTEXT_KEYS
from etesian.client import engine
from etesian.dialect import Sign
from etesian.values.fields import as_list, template_values

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_FIX = "write 2 or 3 in a file named .etesian-dialect in its folder, or set [etesian] dialect"
_FIX_IF_UNPROVEN = "write 2 or 3 in a file named .etesian-default-dialect in its folder"
_MAY_HOLD_SIGN = re.compile(rf"(?<![\w.])(?:{'|'.join(REMOVED_CONTEXT_KEYS)})\b|\.execution_date|{{%-?\s*include")


def fixed_dialect(dag: DAG, *, even_if_assumed: bool = False) -> int | None:
    """The dialect that a setting, a folder or the DAG's history fixes."""
    answer = engine.request("dialect.get", dag_id=dag.dag_id, file=dag.fileloc, even_if_assumed=even_if_assumed)
    return None if answer is None else int(answer)


def default_dialect(dag: DAG) -> int | None:
    """The dialect that a folder gives to those of its DAGs that have no other proof of one."""
    answer = engine.request("dialect.get", dag_id=dag.dag_id, file=dag.fileloc, default=True)
    return None if answer is None else int(answer)


def deciding_sign(dag: DAG, file_signs: list[Sign]) -> Sign | None:
    """A removed name outranks a new one."""
    removed = next((sign for sign in file_signs if sign.dialect == 2), None) or next(_task_signs(dag), None)
    return removed or next(iter(file_signs), None)


def _contrary_sign(sign: Sign | None, file_signs: list[Sign]) -> Sign | None:
    return next((each for each in file_signs if sign and each.dialect != sign.dialect), None)


def _first_choice(dag: DAG, sign: Sign | None, contrary: Sign | None) -> tuple[int, bool]:
    """The dialect of a DAG for which none is fixed, and whether it is only assumed."""
    is_proven = not contrary if sign else dag._is_written_for_etesian
    if not is_proven and (default := default_dialect(dag)):
        return default, False
    return sign.dialect if sign else 3, not is_proven


def settle_dialect(dag: DAG, file_signs: list[Sign]) -> list[Diagnostic]:
    """Sets the DAG's dialect for good, and returns the warnings that go with the choice."""
    fixed, sign = fixed_dialect(dag), deciding_sign(dag, file_signs)
    contrary = _contrary_sign(sign, file_signs)
    dag.inferred_dialect = sign.dialect if sign else None
    dag.dialect, dag.dialect_is_assumed = (fixed, False) if fixed else _first_choice(dag, sign, contrary)
    # A DAG keeps even an assumed dialect that it has run with, for as long as no date depends on it.
    earlier = None if fixed else fixed_dialect(dag, even_if_assumed=True)
    if earlier and earlier != dag.dialect and not dialect_difference(dag):
        dag.dialect, dag.dialect_is_assumed = earlier, True
    runs_as = f"DAG {dag.dag_id!r} runs with Airflow {dag.dialect}'s rules"
    fix = _FIX
    if sign and sign.dialect != dag.dialect:
        cause = f"{runs_as}, fixed by a setting or by its earlier runs, but {sign.name} is Airflow {sign.dialect}'s"
    elif sign and contrary and dag.dialect_is_assumed:
        fix = _FIX_IF_UNPROVEN
        cause = f"{runs_as} because it uses {sign.name}, although it also uses {contrary.name}, which is Airflow 3's"
    else:
        return []
    return [diagnostic(Place(sign.file, sign.line), cause, fix, code="ambiguous-dialect")]


def dialect_so_far(dag: DAG) -> int:
    """For a DAG that is still being written, or that was imported as an ordinary module."""
    if fixed := fixed_dialect(dag):
        return fixed
    file_signs = signs_of_its_module(dag)
    sign = deciding_sign(dag, file_signs)
    return _first_choice(dag, sign, _contrary_sign(sign, file_signs))[0]


def caller_is_for_airflow_3() -> bool:
    """For what belongs to no DAG yet: whether a setting or its own signs prove the calling module's dialect to be 3."""
    module = calling_frame().f_globals
    fixed = engine.request("dialect.get", dag_id="", file=module.get("__file__", ""))
    return fixed == 3 if fixed else {sign.dialect for sign in source_signs.signs_of(module)} == {3}


def signs_of_its_module(dag: DAG) -> list[Sign]:
    modules = (getattr(module, "__dict__", {}) for module in reversed(list(sys.modules.values())))
    home = next((module for module in modules if module.get("__file__") == dag.fileloc), None)
    if home is None:
        return []
    # A test or a fixture builds its DAG after the module's import, so the module has no note of these.
    return [Sign(2, name, *dag._defined_at) for name in dag._removed_arguments] + source_signs.signs_of(home)


def _task_signs(dag: DAG) -> Iterator[Sign]:
    seen: set[str] = set()
    for task in dag.tasks:
        for name in _removed_parameters(task):
            yield Sign(2, name, *task._defined_at)
        for value in template_values(task):
            if isinstance(value, str) and "{" in value and value not in seen and _MAY_HOLD_SIGN.search(value):
                seen.add(value)
                for name in _removed_variables(dag, value):
                    yield Sign(2, name, *task._defined_at)


def _removed_parameters(task: BaseOperator) -> list[str]:
    """The parameters of a task's function that only Airflow 2's context would fill."""
    # Which parameters a mapped task fills may be known only when it runs.
    function: Any = None if task.is_mapped else getattr(task, "python_callable", None)
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    if not callable(function) or (code and REMOVED_CONTEXT_KEYS.isdisjoint(code.co_varnames)):
        return []
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # built-in functions may have no signature
        return []
    op_kwargs = getattr(task, "op_kwargs", None) or {}
    if not isinstance(op_kwargs, dict):
        return []
    unfilled = parameters[len(as_list(getattr(task, "op_args", None))) :]
    # `conf` is an everyday name, so with a default of its own it is no sign.
    wanted = (
        each.name for each in unfilled if each.default is each.empty or (each.default is None and each.name != "conf")
    )
    return [name for name in wanted if name in REMOVED_CONTEXT_KEYS and name not in op_kwargs]


def _removed_variables(dag: DAG, source: str) -> Iterator[str]:
    import jinja2
    from jinja2 import meta, nodes

    environment = dag.get_template_env()
    sources, included = [source], set()
    for text in sources:
        try:
            tree = environment.parse(text)
            free = meta.find_undeclared_variables(tree)
            for name in filter(None, meta.find_referenced_templates(tree)):
                if name not in included and environment.loader:
                    included.add(name)
                    sources.append(environment.loader.get_source(environment, name)[0])
        except jinja2.TemplateError:  # the task reports it when it runs
            continue
        yield from sorted((free & REMOVED_CONTEXT_KEYS) - set(dag.user_defined_macros or ()))
        for access in tree.find_all(nodes.Getattr):
            owner = getattr(access.node, "name", None)
            if access.attr == "execution_date" and owner in ("dag_run", "ti", "task_instance"):
                yield f"{owner}.execution_date"
