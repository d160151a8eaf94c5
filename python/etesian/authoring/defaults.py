"""Fills in `default_args` for every constructor in an operator's line of inheritance."""

from __future__ import annotations

import abc
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from etesian.authoring import warning_places
from etesian.authoring.errors import BadUse, BadValue, calling_place
from etesian.authoring.scope import DagContext, TaskGroupContext
from etesian.config import settings
from etesian.values.params import Param, ParamsDict

Function = TypeVar("Function", bound=Callable[..., Any])


class BaseOperatorMeta(abc.ABCMeta):
    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(name, bases, namespace, **kwargs)
        # The constructor may be a plain mixin's, so the namespace alone does not tell.
        constructor = inspect.getattr_static(cls, "__init__")
        if "__init__" in namespace or not hasattr(constructor, "argument_names"):
            setattr(cls, "__init__", with_defaults(constructor))  # noqa: B010

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        task = super().__call__(*args, **kwargs)
        if "task_id" not in vars(task) or "upstream_task_ids" not in vars(task):
            # A unit test may mock a base's constructor, to see what it is passed.
            if not (DagContext.active or DagContext.importing or kwargs.get("dag")):
                return task
            raise TypeError(f"{cls.__name__}.__init__ has to call super().__init__(**kwargs)")
        vars(task).update(_defined_at=calling_place(), _given_names=tuple(kwargs))
        task.set_xcomargs_dependencies()
        if task.start_from_trigger and task.start_trigger_args:
            _refuse_functions(task.task_id, task.start_trigger_args.trigger_kwargs or {})
        if not task.allow_nested_operators and not settings.flag("core", "unit_test_mode", False):
            vars(task)["execute"] = refuse_nested_execute
        return task


def _refuse_functions(task_id: str, trigger_kwargs: Mapping[str, Any]) -> None:
    for name in (name for name, value in trigger_kwargs.items() if callable(value)):
        raise BadValue(f"task {task_id!r} has start_from_trigger, so its trigger's {name!r} cannot be a function")


def refuse_nested_execute(*args: Any, **kwargs: Any) -> NoReturn:
    """Hides an operator's `execute`. The copy that an attempt runs is without it."""
    raise BadUse("an operator with allow_nested_operators=False can be executed only as a task of its own")


def apply_defaults(func: Function) -> Function:
    """Airflow 1.10's decorator for constructors, whose work the metaclass does."""
    return func


def argument_names(operator_class: type) -> set[str]:
    """What the constructors of a class and of its bases take by name."""
    constructors = (vars(base).get("__init__") for base in operator_class.__mro__)
    return {name for constructor in constructors for name in getattr(constructor, "argument_names", ())}


@functools.cache
def foreign_argument_names(operator_class: type) -> frozenset[str]:
    """Those that a user's or a provider's constructors take, as against etesian's."""
    constructors = (vars(base).get("__init__") for base in operator_class.__mro__)
    return frozenset(
        name for each in constructors if not _is_ours(each) for name in getattr(each, "argument_names", ())
    )


def _is_ours(constructor: object) -> bool:
    return (getattr(constructor, "__module__", None) or "").startswith("etesian.")


def with_defaults(constructor: Callable[..., None]) -> Callable[..., None]:
    if not _is_ours(constructor):
        warning_places.correct_for(constructor)
    parameters = list(inspect.signature(constructor).parameters.values())[1:]
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    names = frozenset(each.name for each in named)
    # A `skip_if` in default_args may be meant for an operator with its own argument of that name. Only the complete
    # DAG tells, so skip_tests.py applies it later.
    defaulted = names - {"skip_if"} if _is_ours(constructor) else names
    required = frozenset(each.name for each in named if each.default is each.empty)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)

    @functools.wraps(constructor)
    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        if args:
            raise TypeError(f"Use keyword arguments when initializing operators such as {type(self).__name__}")
        implied = surroundings(kwargs)
        defaults = implied["default_args"]
        kwargs.update(implied if takes_any else {name: implied[name] for name in names & implied.keys()})
        for name in defaulted & defaults.keys():
            kwargs.setdefault(name, defaults[name])
        if missing := required - kwargs.keys():
            listed = ", ".join(map(repr, sorted(missing)))
            raise TypeError(f"{type(self).__name__} is missing keyword argument{'s' * (len(missing) > 1)} {listed}")
        constructor(self, **kwargs)

    vars(initialize)["argument_names"] = names
    return initialize


def surroundings(kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments that follow from where a task is made: its DAG and group, and their defaults and params."""
    group = kwargs.get("task_group")
    dag = kwargs.get("dag") or (group.dag if group else DagContext.get_current())
    own_defaults, own_params = _mapping(kwargs, "default_args"), _mapping(kwargs, "params")
    if dag is None:
        found: dict[str, Any] = {"default_args": dict(own_defaults)}
    elif not hasattr(dag, "task_dict"):
        raise TypeError(f"dag has to be a DAG, not {type(dag).__name__}")
    else:
        group = group or TaskGroupContext.get_current(dag) or dag.task_group
        defaults = {**dag.default_args, **group.default_args, **own_defaults}
        found = {"dag": dag, "task_group": group, "default_args": defaults}
    default_params = found["default_args"].get("params")
    if own_params or default_params or (dag and dag.params):
        params = dag.params.as_they_are_now() if dag else ParamsDict()
        params._fill_missing_param_source("dag")
        for given in (own_params, default_params or {}):
            params.update(given)
            # A plain value goes into a copy of the DAG's Param, which is then the task's.
            for name, value in given.items():
                if not isinstance(value, Param) or value.source is None:
                    params.get_param(name).source = "task"
        return {**found, "params": params}
    return found


def _mapping(kwargs: dict[str, Any], name: str) -> Mapping[str, Any]:
    value = kwargs.get(name) or {}
    if not isinstance(value, (dict, Mapping)):
        raise TypeError(f"{name} has to be a mapping, not {type(value).__name__}")
    return value
