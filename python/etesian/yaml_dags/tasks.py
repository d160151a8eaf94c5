"""Makes a DAG's tasks from operators' classes and from decorated functions."""

from __future__ import annotations

import functools
import inspect
import json
import re
from typing import Any

from etesian.authoring.dag import DAG
from etesian.authoring.defaults import argument_names, foreign_argument_names
from etesian.authoring.errors import DagError, Place
from etesian.authoring.operator import BaseOperator
from etesian.authoring.task_group import TaskGroup
from etesian.exceptions import AirflowException
from etesian.operators.python import PythonOperator
from etesian.runtime.variable import Variable
from etesian.sensors.python import PythonSensor
from etesian.values.fields import literal
from etesian.yaml_dags import old_forms
from etesian.yaml_dags.arguments import Arguments, Part, Scope, place_of
from etesian.yaml_dags.assets import lineage_from
from etesian.yaml_dags.callables import nearest

# The keys by which a sensor's function is given, and the argument that takes it.
_CHECKS = {"response_check": "response_check", "success_check": "success", "failure_check": "failure"}
_HTTP_OPERATORS = ("HttpOperator", "SimpleHttpOperator")
_RESULT = re.compile(r"""\+([\w.-]+)(?:\[["'](.*)["']\])?""")
_OUTPUT = re.compile(r"([\w.-]+)\.output|X[Cc]omArg\(([\w.-]+)\)")


class Tasks:
    """Makes each task when it is first asked for, so that one can use the result of a task written below it."""

    def __init__(self, parts: list[Part], dag: DAG, groups: dict[str, TaskGroup], scope: Scope) -> None:
        self._parts = {part["name"]: part for part in parts}
        self._dag = dag
        self._groups = groups
        self._scope = scope
        self._made: dict[str, BaseOperator | None] = {}

    def named(self, name: str) -> BaseOperator:
        if name not in self._made:
            self._made[name] = None
            part = self._parts[name]
            make = self._decorated if part["is_decorated"] else self._classic
            maker = self._scope.at(
                Place(part["file"], part["maker_line"]), lambda: self._scope.finder.by_path(part["maker"])
            )
            self._made[name] = self._scope.at(place_of(part), lambda: make(part, maker))
        if (task := self._made[name]) is None:
            raise DagError(f"task {name!r} uses its own result, by way of other tasks", "remove one of these uses")
        return task

    def _whereabouts(self, part: Part) -> dict[str, Any]:
        group = self._groups[part["group"]] if part["group"] else self._dag.task_group
        return {"task_id": part["name"], "dag": self._dag, "task_group": group}

    def _classic(self, part: Part, kind: Any) -> BaseOperator:
        if not (isinstance(kind, type) and issubclass(kind, BaseOperator)):
            raise DagError(f"{part['maker']} is not an operator's class", "for a function, use `decorator`")
        known = argument_names(kind)
        arguments = Arguments(part["arguments"], self._scope, foreign_argument_names(kind))
        self._load_shared(arguments)
        if issubclass(kind, PythonOperator | PythonSensor):
            self._load_callable(arguments)
        if "execution_date_fn" in known:
            arguments.convert("execution_date_fn", self._scope.finder.callback)
            arguments.load_function("execution_date_fn")
        for stem, name in _CHECKS.items():
            if name in known:
                arguments.convert(f"{stem}_lambda", lambda source: eval(source, {}))
                arguments.rename(f"{stem}_lambda", name)
                arguments.load_function(stem, name)
        for name in old_forms.POD_ARGUMENTS if old_forms.runs_a_pod(kind) else ():
            arguments.convert(name, functools.partial(old_forms.pod_argument, name))
        _send_json(kind, arguments.values)
        arguments.convert("expand", lambda given: {name: self._output(value) for name, value in given.items()})
        expanded = arguments.values.pop("expand", None)
        values = {**arguments.values, **self._whereabouts(part)}
        try:
            task: BaseOperator = kind.partial(**values).expand(**expanded) if expanded else kind(**values)
        except (TypeError, ValueError, AirflowException) as error:
            _blame_key(error, part, arguments, known)
            raise
        return task

    def _decorated(self, part: Part, decorator: Any) -> BaseOperator:
        naming = [each for each in part["arguments"] if each["name"].startswith("python_callable")]
        found = Arguments(naming, self._scope)
        self._load_callable(found)
        function = found.values.pop("python_callable", None)
        if function is None:
            raise DagError(f"task {part['name']!r} has no python_callable", "give its function's import path")
        parameters = inspect.signature(function).parameters
        arguments = Arguments([each for each in part["arguments"] if each not in naming], self._scope, parameters)
        passed = {}
        for name in [name for name in arguments.values if name in parameters]:
            arguments.convert(name, self._result)
            passed[name] = arguments.values.pop(name)
        for name in ("partial", "expand"):
            arguments.convert(name, lambda given: {key: self._result(value) for key, value in given.items()})
        passed.update(arguments.values.pop("partial", None) or {})
        expanded = arguments.values.pop("expand", None)
        self._load_shared(arguments)
        passed.update({name: arguments.values.pop(name) for name in list(arguments.values) if name in parameters})
        try:
            made = decorator(python_callable=function, **found.values, **arguments.values, **self._whereabouts(part))
            result = made.partial(**passed).expand(**expanded) if expanded else made(**passed)
        except (TypeError, ValueError, AirflowException) as error:
            _blame_key(error, part, arguments, {*parameters, *argument_names(PythonOperator)})
            raise
        task: BaseOperator = result.operator
        return task

    def _load_callable(self, arguments: Arguments) -> None:
        finder = self._scope.finder
        arguments.convert("python_callable", lambda given: given if callable(given) else finder.by_path(given))
        arguments.load_function("python_callable")

    def _load_shared(self, arguments: Arguments) -> None:
        arguments.load_callbacks()
        for name in ("inlets", "outlets"):
            arguments.convert_with_folder(name, lineage_from)
        arguments.convert("variables_as_arguments", _variables_in)
        for name, value in (arguments.values.pop("variables_as_arguments", None) or {}).items():
            arguments.values[name], arguments.places[name] = value, arguments.places["variables_as_arguments"]

    def _result(self, value: Any) -> Any:
        """`+task` or `+task['key']` stands for that task's result."""
        if not (isinstance(value, str) and (match := _RESULT.fullmatch(value))):
            return value
        output = self._producer(match[1]).output
        return output[match[2]] if match[2] else output

    def _output(self, value: Any) -> Any:
        if isinstance(value, str) and (match := _OUTPUT.fullmatch(value)):
            return self._producer(match[1] or match[2]).output
        return self._result(value)

    def _producer(self, name: str) -> BaseOperator:
        """By its name, with or without its group's prefix."""
        for candidate in (name, name.rpartition(".")[2]):
            if candidate in self._parts and name in (candidate, self.named(candidate).task_id):
                return self.named(candidate)
        raise DagError(f"DAG {self._dag.dag_id!r} has no task {name!r}", nearest(name, self._parts))


def _variables_in(pairs: list[dict[str, str]]) -> dict[str, str]:
    values = {pair["attribute"]: Variable.get(pair["variable"], None) for pair in pairs}
    return {name: value for name, value in values.items() if value is not None}


def _send_json(kind: type, values: dict[str, Any]) -> None:
    """As in dag-factory, an HttpOperator's JSON `data` is sent as it is, with no template rendered."""
    if "data" not in values or not any(base.__name__ in _HTTP_OPERATORS for base in kind.__mro__):
        return
    headers = values.get("headers")
    if isinstance(headers, dict) and "application/json" in str(headers.get("Content-Type")).lower():
        data = values["data"]
        values["data"] = literal(data if isinstance(data, str) else json.dumps(data))


def _blame_key(error: Exception, part: Part, arguments: Arguments, known: set[str]) -> None:
    """Raises the error anew at the line of the key that caused it, if one did."""
    message = str(error)
    for name in arguments.values:
        # A misspelt key is more often reported as a missing one.
        hint = "" if name in known else nearest(name, known)
        is_missing = bool(hint) and "missing" in message and hint.split("'")[1] in message
        if name not in known and (is_missing or repr(name) in message):
            raise DagError(f"task {part['name']!r} has no key {name!r}", hint, arguments.places[name]) from None
        if message.startswith(f"{name} of "):
            raise DagError(message, place=arguments.places[name]) from None
