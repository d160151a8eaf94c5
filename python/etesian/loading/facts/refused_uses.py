"""Uses of what etesian lacks, in a task's function, in callbacks, and in the users' helpers that these call."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from etesian.loading.facts.sources import argument, is_users
from etesian.values.fields import as_list

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator

_ENTRIES = ("choose_branch", "poke", "execute", "execute_complete", "pre_execute", "post_execute", "on_kill")
_OF_DAGS = ("on_success_callback", "on_failure_callback", "sla_miss_callback")
_OF_TASKS = (*_OF_DAGS[:2], "on_execute_callback", "on_retry_callback", "on_skipped_callback")
# A function that has none of these names cannot write, so its source need not be read.
_SIGNS_OF_WRITES = frozenset({"query", "execute", "add", "add_all", "merge", "delete", "commit", "set_state"})

Fault = tuple[str, str]


def of_task(task: BaseOperator) -> dict[str, Any]:
    given = (argument(task, name) for name in ("python_callable", "_pre_execute_hook", "_post_execute_hook"))
    return _facts(
        [*_in_class(task.operator_class, _ENTRIES), *(fault for each in given for fault in _in_callable(each))]
    )


def of_dag(dag: DAG) -> dict[str, Any]:
    """The callbacks of its tasks count here, since `default_args` gives one callback to them all."""
    given = [getattr(dag, name, None) for name in _OF_DAGS]
    given += [getattr(task, name) for task in dag.tasks for name in _OF_TASKS]
    callbacks = {id(callback): callback for each in given if each for callback in as_list(each)}
    return _facts(fault for callback in callbacks.values() for fault in _in_callable(callback))


def _facts(faults: Iterable[Fault]) -> dict[str, Any]:
    return {"unsupported": [{"cause": cause, "fix": fix} for cause, fix in dict.fromkeys(faults)]}


def names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(names_in(each) for each in code.co_consts if type(each) is CodeType))


def _in_callable(given: Any) -> tuple[Fault, ...]:
    if given is None:
        return ()
    if function := _function_in(given):
        return _reached_from(function, None)
    is_method = type(given) is MethodType
    kind: Any = type(given.__self__ if is_method else given)
    return _in_class(kind, (given.__name__,) if is_method else ("__call__", "notify"))


@functools.cache
def _in_class(kind: type, methods: tuple[str, ...]) -> tuple[Fault, ...]:
    return tuple(fault for function in _methods(kind, methods) for fault in _reached_from(function, kind))


def _methods(kind: type, names: Iterable[str]) -> Iterator[FunctionType]:
    for base in kind.__mro__:
        for name in sorted(vars(base).keys() & names):
            if (function := _function_in(vars(base)[name])) and is_users(function.__globals__):
                yield function


def _function_in(value: Any) -> FunctionType | None:
    """Goes by exact types, since a user's object may do anything when it is asked for an attribute."""
    if type(value) is functools.partial:
        return _function_in(value.func)
    if type(value) in (staticmethod, classmethod):
        return _function_in(value.__func__)
    if type(value) is not FunctionType:
        return None
    return value if is_users(value.__globals__) else _function_in(vars(value).get("__wrapped__"))


@functools.cache
def _reached_from(first: FunctionType, owner: type | None) -> tuple[Fault, ...]:
    reached = {first: owner}
    waiting = [first]
    for function in waiting:
        for helper, its_class in _helpers(function, reached[function]):
            if helper not in reached:
                reached[helper] = its_class
                waiting.append(helper)
    return tuple(fault for function in waiting for fault in _faults_in(function))


def _used_by(function: FunctionType, names: set[str]) -> list[Any]:
    """The globals that it names, and the members that it may name of modules among them."""
    used = [function.__globals__[name] for name in sorted(names & function.__globals__.keys())]
    modules = [each for each in used if type(each) is ModuleType]
    return used + [vars(module)[name] for module in modules for name in sorted(names & vars(module).keys())]


@functools.cache
def _helpers(function: FunctionType, owner: type | None) -> list[tuple[FunctionType, type | None]]:
    names = names_in(function.__code__)
    used = _used_by(function, names)
    for cell in function.__closure__ or ():
        try:
            used.append(cell.cell_contents)
        except ValueError:  # it is empty
            continue
    helpers: list[tuple[FunctionType, type | None]] = [(each, owner) for each in map(_function_in, used) if each]
    classes: list[Any] = [each for each in (*used, owner) if issubclass(type(each), type)]
    return helpers + [(method, kind) for kind in classes for method in _methods(kind, names)]


@functools.cache
def _faults_in(function: FunctionType) -> list[Fault]:
    names = names_in(function.__code__)
    faults = []
    if refused := sys.modules.get("etesian.shims.refused"):
        faults += [
            (f"{function.__name__} uses {each.__name__}, which is not supported", each.remedy)
            for each in _used_by(function, names)
            # A function that names a member which works is not reported.
            if type(each) is refused._RefusesUse and names.isdisjoint(vars(each))
        ]
    if "RenderedTaskInstanceFields" in names and "add" not in names:
        cause = f"{function.__name__} uses RenderedTaskInstanceFields, which is not supported"
        faults.append((cause, "read rendered fields from the REST API"))
    if names & _SIGNS_OF_WRITES:
        every_name = " ".join((*names, *function.__code__.co_varnames, *function.__code__.co_cellvars)).lower()
        if "session" in every_name or names & {"set_state", "query"}:
            from etesian.loading.facts import session_writes

            faults += session_writes.refused_in(function)
    return faults
