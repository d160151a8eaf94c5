"""A DAG's parameters: their defaults, their JSON schemas, and their values in one run."""

from __future__ import annotations

import copy
import json
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.config import settings
from etesian.exceptions import ParamValidationError
from etesian.utils.types import NOTSET
from etesian.values.fields import ResolveMixin, can_change, snapshot

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG
    from etesian.authoring.operator import BaseOperator


class Param:
    """`Param(3, type="integer", minimum=1)`: a default, and the JSON schema that every value must meet."""

    _name_in_xcoms = "airflow.sdk.definitions.param.Param"
    __version__ = 1
    _snapshot: Param | None = None

    def __init__(
        self, default: Any = NOTSET, description: str | None = None, source: str | None = None, **kwargs: Any
    ) -> None:
        """`source` says whose param it is: `dag` or `task`."""
        _check_json(default)
        self.value = default
        self.source = source
        self.description = description
        self.schema: dict[str, Any] = kwargs.get("schema", kwargs)

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        """Checks `value`, or else the present one, and keeps it. A suppressed fault gives None."""
        _check_json(value)
        value = self.value if value is NOTSET else value
        fault = "No value passed and Param has no default value" if value is NOTSET else self._fault_in(value)
        if fault is None:
            self.value = value
            return value
        if suppress_exception:
            return None
        raise ParamValidationError(fault)

    def as_it_is_now(self) -> Param:
        """What a new task gets of its DAG's param. Tasks share one copy until the file changes the value."""
        if not can_change(self.value):
            return self
        if self._snapshot is None or self._snapshot.value != self.value:
            twin = copy.copy(self)
            twin.value, twin._snapshot = snapshot(self.value), None
            self._snapshot = twin
        return self._snapshot

    def _fault_in(self, value: Any) -> str | None:
        if not self.schema:
            return None
        import jsonschema

        try:
            jsonschema.validate(value, self.schema, format_checker=jsonschema.FormatChecker())
        except jsonschema.ValidationError as error:
            return str(error.message)
        return None

    def serialize(self) -> dict[str, Any]:
        value = None if self.value is NOTSET else self.value
        return {"value": value, "description": self.description, "schema": self.schema, "source": self.source}

    def dump(self) -> dict[str, Any]:
        return {"__class": self._name_in_xcoms, **self.serialize()}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Param:
        return cls(data["value"], data["description"], data.get("source"), schema=data["schema"])


def _check_json(value: Any) -> None:
    """Only Airflow 3 insists. The engine's own loads and tasks don't, since they never store a param's value."""
    if value is NOTSET or engine.in_job():
        return
    try:
        json.dumps(value)
    except (TypeError, ValueError) as error:
        from etesian.authoring.signs import caller_is_for_airflow_3

        if caller_is_for_airflow_3():
            raise ParamValidationError(f"a param's value has to be JSON: {error}") from None


class ParamsDict(MutableMapping[str, Any]):
    """Gives values when indexed, and checks those assigned. As in Airflow, `items()` and `values()` give Params."""

    _name_in_xcoms = "airflow.sdk.definitions.param.ParamsDict"
    __version__ = 1

    def __init__(self, dict_obj: Mapping[str, Any] | None = None, suppress_exception: bool = False) -> None:
        self._params = {k: v if isinstance(v, Param) else Param(v) for k, v in (dict_obj or {}).items()}
        self.suppress_exception = suppress_exception

    def __getitem__(self, key: str) -> Any:
        return self._resolve(key, self._params[key], NOTSET)

    def __setitem__(self, key: str, value: Any) -> None:
        if isinstance(value, Param):
            self._params[key] = value
            return
        # A Param may be shared with the DAG and other tasks, so it is never changed in place.
        param = copy.copy(self._params[key]) if key in self._params else Param()
        self._resolve(key, param, value)
        self._params[key] = param

    def _resolve(self, key: str, param: Param, value: Any) -> Any:
        try:
            return param.resolve(value, self.suppress_exception)
        except ParamValidationError as error:
            raise ParamValidationError(f"Invalid input for param {key}: {error}") from None

    def __delitem__(self, key: str) -> None:
        del self._params[key]

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __eq__(self, other: object) -> bool:
        return self.dump() == (other.dump() if isinstance(other, ParamsDict) else other)

    def __repr__(self) -> str:
        return repr(self.dump())

    def __copy__(self) -> ParamsDict:
        return ParamsDict(self._params, self.suppress_exception)

    copy = __copy__

    def items(self) -> ItemsView[str, Any]:
        return self._params.items()

    def values(self) -> ValuesView[Any]:
        return self._params.values()

    def as_they_are_now(self) -> ParamsDict:
        return ParamsDict({name: param.as_it_is_now() for name, param in self._params.items()})

    def _fill_missing_param_source(self, source: str | None = None) -> None:
        for param in self._params.values():
            param.source = param.source or source

    @staticmethod
    def filter_params_by_source(params: ParamsDict, source: str) -> ParamsDict:
        return ParamsDict({name: param for name, param in params.items() if param.source == source})

    def beyond(self, of_dag: ParamsDict) -> dict[str, Param]:
        """Those of a task's params that are not simply its DAG's."""
        given, copied = of_dag._params, of_dag.as_they_are_now()._params
        return {name: param for name, param in self.items() if param not in (given.get(name), copied.get(name))}

    def get_param(self, key: str) -> Param:
        return self._params[key]

    def update(self, other: Any = (), /, **kwargs: Any) -> None:
        super().update(other._params if isinstance(other, ParamsDict) else other, **kwargs)

    def dump(self) -> dict[str, Any]:
        return {key: param.resolve(suppress_exception=True) for key, param in self._params.items()}

    serialize = dump

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> ParamsDict:
        return cls(data)

    def validate(self) -> dict[str, Any]:
        return {key: self[key] for key in self._params}


class UnresolvedParam(ParamValidationError, RuntimeError):
    """Airflow 2 raises `AirflowException` for this and Airflow 3 `RuntimeError`."""


class DagParam(ResolveMixin):
    """An argument of a `@dag` function: the run's conf gives its value, or else the default does."""

    def __init__(self, current_dag: DAG, name: str, default: Any = NOTSET) -> None:
        if default is not NOTSET:
            current_dag.params[name] = default
        self.current_dag = current_dag
        self._name = name
        self._default = default

    def __repr__(self) -> str:
        return f"DagParam({self._name!r})"

    def resolve(self, context: Any) -> Any:
        conf = getattr(context.get("dag_run"), "conf", None) or {}
        if self._name in conf:
            return conf[self._name]
        if self._default is not NOTSET and not isinstance(self._default, Param):
            return self._default
        if self._name in context.get("params", ()):
            return context["params"][self._name]
        raise UnresolvedParam(f"No value could be resolved for parameter {self._name}")

    def serialize(self) -> dict[str, Any]:
        return {"dag_id": self.current_dag.dag_id, "name": self._name, "default": self._default}

    @classmethod
    def deserialize(cls, data: dict[str, Any], dags: Mapping[str, DAG]) -> DagParam:
        if data["dag_id"] not in dags:
            raise ValueError(f"the param {data['name']!r} belongs to the DAG {data['dag_id']!r}, which is not found")
        return cls(dags[data["dag_id"]], data["name"], data["default"])


def process_params(
    dag: DAG, task: BaseOperator | None, dagrun_conf: Mapping[str, Any] | None, suppress_exception: bool = False
) -> dict[str, Any]:
    """The checked `params` of a run: the DAG's, then the task's, then the conf."""
    params = ParamsDict(dag.params, suppress_exception)
    if task is not None:
        params.update(task.params)
    if dagrun_conf and settings.flag("core", "dag_run_conf_overrides_params", True):
        params.update(dagrun_conf)
    return params.validate()
