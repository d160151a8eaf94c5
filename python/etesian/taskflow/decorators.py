"""TaskFlow: `@dag`, `@task`, `@task_group`, `@setup` and `@teardown`."""

from __future__ import annotations

import copy
import functools
import inspect
import typing
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, overload

from etesian.authoring import arguments
from etesian.authoring.dag import DAG
from etesian.authoring.defaults import argument_names
from etesian.authoring.errors import DagError, unknown_arguments
from etesian.authoring.expansion import ExpandDicts, ExpandEach, Expansion, MappedArgument
from etesian.authoring.mapping import DecoratedMappedOperator, MappedTaskGroup, refuse_repeats
from etesian.authoring.operator import BaseOperator
from etesian.authoring.task_group import TaskGroup
from etesian.authoring.xcom_arg import XComArg, is_return_value
from etesian.exceptions import AirflowSkipException
from etesian.taskflow import decorated
from etesian.utils.module_loading import import_string
from etesian.utils.types import NOTSET

if TYPE_CHECKING:
    from typing_extensions import Self

Function = Callable[..., Any]
_GROUP_ARGUMENTS = inspect.signature(TaskGroup).parameters.keys()
# A wrong type is reported at the decorator's line, and not only where the function is called.
_CHECKED_AT_ONCE = {
    **dict.fromkeys(("task_id", "queue"), arguments.instance_of(str, "a string")),
    **{name: arguments.TASK_CONVERSIONS[name] for name in ("retries", "priority_weight", "pool", "pool_slots")},
}


class _Decorated:
    """A function that makes a task or a group each time it is called. `function` is the original."""

    def __init__(self, function: Function, kwargs: Mapping[str, Any]) -> None:
        if not callable(function):
            raise TypeError(f"only a function can be decorated, not {function!r}; pass options by keyword")
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.kwargs = dict(kwargs)
        self.partial_kwargs: dict[str, Any] = {}
        """The function's arguments that `partial` has given."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def override(self, **kwargs: Any) -> Self:
        """The same function with other arguments for its operator or group."""
        changed = copy.copy(self)
        changed.kwargs = {**self.kwargs, **kwargs}
        return changed

    def partial(self, /, **kwargs: Any) -> Self:
        self._check_names("partial", kwargs)
        refuse_repeats(self.partial_kwargs, kwargs)
        changed = self.override()
        changed.partial_kwargs = {**self.partial_kwargs, **kwargs}
        return changed

    def expand(self, /, **kwargs: Any) -> Any:
        """One instance for each combination of the arguments' items."""
        self._check_names("expand", kwargs)
        return self._expand(ExpandEach(kwargs), strict=True)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> Any:
        """One instance for each dict of arguments."""
        expansion = ExpandDicts(kwargs)
        self._check_names("expand_kwargs", expansion.known_names())
        return self._expand(expansion, strict)

    def _expand(self, expansion: Expansion, strict: bool) -> Any:
        raise NotImplementedError

    def _check_names(self, method: str, names: Iterable[str]) -> None:
        parameters = inspect.signature(self.function).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        if not takes_any and (unknown := [name for name in names if name not in parameters]):
            raise unknown_arguments(f"{self.function.__name__}.{method}()", unknown, parameters)


class Task(_Decorated):
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    returns_dag_result = False

    def __init__(self, function: Function, operator_class: type[BaseOperator], kwargs: Mapping[str, Any]) -> None:
        super().__init__(function, kwargs)
        if "self" in inspect.signature(function).parameters:
            raise TypeError("@task does not support methods")
        self.operator_class = operator_class
        if "task_id" not in kwargs:
            self.kwargs["task_id"] = function.__name__
        for name in _CHECKED_AT_ONCE.keys() & kwargs.keys():
            if kwargs[name] not in (None, NOTSET):
                arguments.converted(_CHECKED_AT_ONCE[name], name, kwargs[name], getattr(function, "__name__", "@task"))
        if kwargs.get("multiple_outputs") is None:
            self.kwargs["multiple_outputs"] = _returns_mapping(function)

    @property
    def multiple_outputs(self) -> bool:
        return bool(self.kwargs["multiple_outputs"])

    def __call__(self, /, *args: Any, **kwargs: Any) -> XComArg:
        for name in self.kwargs.keys() & {"op_args", "op_kwargs"}:
            raise TypeError(f"@task takes {name} only for expand(): pass the arguments to {self.function.__name__}()")
        return self._finish(self.operator_class(**self._options(args, {**self.partial_kwargs, **kwargs})))

    def _expand(self, expansion: Expansion, strict: bool) -> XComArg:
        options = self._options(
            self.kwargs.get("op_args") or (), {**(self.kwargs.get("op_kwargs") or {}), **self.partial_kwargs}
        )
        options["task_id"] = decorated.get_unique_task_id(
            options["task_id"], options.get("dag"), options.get("task_group")
        )
        known = argument_names(self.operator_class)
        if unknown := [name for name in options if name not in known]:
            raise unknown_arguments(f"the task {options['task_id']!r}", unknown, known)
        task = DecoratedMappedOperator.of(self.operator_class, options, expansion, strict)
        task.check_expanded(expansion.known_names())
        return self._finish(task)

    def _options(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        if self.is_teardown and "trigger_rule" in self.kwargs:
            raise ValueError("a teardown's trigger rule cannot be chosen")
        options = {name: value for name, value in self.kwargs.items() if name != "on_failure_fail_dagrun"}
        return {**options, "python_callable": self.function, "op_args": args, "op_kwargs": kwargs}

    def _finish(self, task: BaseOperator) -> XComArg:
        if self.is_setup:
            task.as_setup()
        if self.is_teardown:
            task.as_teardown()
        if self.returns_dag_result:
            task.returns_dag_result = True
        task.on_failure_fail_dagrun = self.kwargs.get("on_failure_fail_dagrun", self.on_failure_fail_dagrun)
        if not any((task.doc, task.doc_md, task.doc_json, task.doc_rst, task.doc_yaml)):
            task.doc_md = self.function.__doc__
        return task.output


def _returns_mapping(function: Function) -> bool:
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, getattr(inspect.unwrap(function), "__globals__", {}))
        except (NameError, AttributeError, TypeError):  # as in Airflow, a type that can't be found here tells nothing
            return False
    if typing.get_origin(annotation) is typing.Annotated:
        annotation = typing.get_args(annotation)[0]
    kind = typing.get_origin(annotation) or annotation
    return isinstance(kind, type) and issubclass(kind, Mapping)


class TaskDecorator(Protocol):
    @overload
    def __call__(self, python_callable: Function, **kwargs: Any) -> Task: ...
    @overload
    def __call__(self, **kwargs: Any) -> Callable[[Function], Task]: ...


def task_decorator_factory(
    python_callable: Function | None = None,
    *,
    decorated_operator_class: type[BaseOperator],
    multiple_outputs: bool | None = None,
    **kwargs: Any,
) -> Any:
    """What a form of `@task` returns, with or without parentheses. Providers build theirs on it."""
    kwargs["multiple_outputs"] = multiple_outputs
    decorate = functools.partial(Task, operator_class=decorated_operator_class, kwargs=kwargs)
    return decorate if python_callable is None else decorate(python_callable)


def _form(operator_class: type[BaseOperator], **fixed: Any) -> TaskDecorator:
    return functools.partial(task_decorator_factory, decorated_operator_class=operator_class, **fixed)


def _in_another_python(form: str) -> Callable[..., Any]:
    def decorator(python_callable: Function | None = None, multiple_outputs: bool | None = None, **kwargs: Any) -> Any:
        kwargs |= {"decorated_operator_class": decorated.virtualenv_class(form), "multiple_outputs": multiple_outputs}
        return task_decorator_factory(python_callable, **kwargs)

    return decorator


def external_python_task(python: str | None = None, python_callable: Function | None = None, **kwargs: Any) -> Any:
    """Unlike the other forms, it takes the interpreter first."""
    return _in_another_python("external_python")(python_callable, **kwargs, **({"python": python} if python else {}))


def stub(
    python_callable: Function | None = None, queue: str | None = None, executor: str | None = None, **kwargs: Any
) -> Any:
    from etesian.taskflow.stub import _StubOperator

    given: dict[str, Any] = {
        name: value for name, value in (("queue", queue), ("executor", executor)) if value is not None
    }
    return task_decorator_factory(python_callable, decorated_operator_class=_StubOperator, **given, **kwargs)


def _conditional(condition: Function, skip_message: str | None, skips_when: bool) -> Callable[[Task], Task]:
    def decorate(task: Task) -> Task:
        if not isinstance(task, Task):
            raise TypeError("@task.run_if and @task.skip_if go above @task")
        earlier = task.kwargs.get("pre_execute")

        def check(context: Any) -> None:
            if earlier:
                earlier(context)
            answer = condition(context)
            holds, message = answer if isinstance(answer, tuple) else (answer, None)
            if bool(holds) == skips_when:
                raise AirflowSkipException(message or skip_message or "the task's condition says to skip it")

        return task.override(pre_execute=check)

    return decorate


class TaskDecoratorCollection:
    """`@task`, and its forms as attributes."""

    def __init__(self) -> None:
        self.python = _form(decorated._PythonDecoratedOperator)
        self.branch = _form(decorated._BranchPythonDecoratedOperator)
        self.short_circuit = _form(decorated._ShortCircuitDecoratedOperator)
        self.bash = _form(decorated._BashDecoratedOperator, multiple_outputs=False)
        self.sensor = _form(decorated.DecoratedSensorOperator, multiple_outputs=False)
        self.virtualenv = _in_another_python("virtualenv")
        self.branch_virtualenv = _in_another_python("branch_virtualenv")
        self.branch_external_python = _in_another_python("branch_external_python")
        self.external_python = external_python_task
        self.stub = stub

    @overload
    def __call__(self, python_callable: Function, **kwargs: Any) -> Task: ...
    @overload
    def __call__(self, **kwargs: Any) -> Callable[[Function], Task]: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.python(*args, **kwargs)

    def __getattr__(self, name: str) -> TaskDecorator:
        if name.startswith("__"):
            raise AttributeError(name)
        from etesian.config import providers

        if found := providers.task_decorator(name):
            return import_string(found)  # type: ignore[no-any-return]
        raise AttributeError(
            f"the task decorator @task.{name} is in no installed provider; install the one that has it"
        )

    @staticmethod
    def run_if(condition: Function, skip_message: str | None = None) -> Callable[[Task], Task]:
        return _conditional(condition, skip_message, skips_when=False)

    @staticmethod
    def skip_if(condition: Function, skip_message: str | None = None) -> Callable[[Task], Task]:
        return _conditional(condition, skip_message, skips_when=True)


task = TaskDecoratorCollection()
run_if, skip_if = task.run_if, task.skip_if


def is_decorated_task(f: object) -> bool:
    return isinstance(f, Task)


python_task, branch_task, short_circuit_task = task.python, task.branch, task.short_circuit
bash_task, sensor_task = task.bash, task.sensor
virtualenv_task, branch_virtualenv_task = task.virtualenv, task.branch_virtualenv
branch_external_python_task = task.branch_external_python


def _as_task(function: Function) -> Task:
    if isinstance(function, TaskGroupFactory):
        raise DagError("a task group cannot be a setup or a teardown", "mark the tasks inside it")
    return function if isinstance(function, Task) else task(function)


def setup(func: Function) -> Task:
    marked = _as_task(func)
    marked.is_setup = True
    return marked


@overload
def teardown(function: Function, *, on_failure_fail_dagrun: bool = False) -> Task: ...
@overload
def teardown(*, on_failure_fail_dagrun: bool = False) -> Callable[[Function], Task]: ...
def teardown(function: Function | None = None, *, on_failure_fail_dagrun: bool = False) -> Any:
    if function is None:
        return functools.partial(teardown, on_failure_fail_dagrun=on_failure_fail_dagrun)
    marked = _as_task(function)
    marked.is_teardown = True
    marked.on_failure_fail_dagrun = on_failure_fail_dagrun
    return marked


def result(t: Task) -> Task:
    """Goes above `@task`. What the task returns is then among the results of its run."""
    if not isinstance(t, Task):
        raise TypeError("@result must be used on top of a @task-decorated function")
    t.returns_dag_result = True
    return t


class TaskGroupFactory(_Decorated):
    # True of what `partial` gives, until something is made of it.
    _is_waiting = False

    def __init__(self, function: Function, kwargs: Mapping[str, Any]) -> None:
        super().__init__(function, kwargs)
        if unknown := kwargs.keys() - _GROUP_ARGUMENTS:
            raise unknown_arguments("@task_group", sorted(unknown), _GROUP_ARGUMENTS)

    def partial(self, /, **kwargs: Any) -> Self:
        changed = super().partial(**kwargs)
        changed._is_waiting = True
        return changed

    def override(self, **kwargs: Any) -> Self:
        changed = super().override(**kwargs)
        self._is_waiting = False
        return changed

    def __del__(self) -> None:
        if self._is_waiting:
            warnings.warn(f"Partial task group {self.tg_kwargs['group_id']!r} was never mapped!", stacklevel=1)

    @property
    def tg_kwargs(self) -> dict[str, Any]:
        return {"group_id": self.function.__name__, **self.kwargs}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Gives what the function returns, or else the group."""
        return self._fill(TaskGroup(**self._options()), args, kwargs)

    def _expand(self, expansion: Expansion, strict: bool) -> Any:
        refuse_repeats(self.partial_kwargs, expansion.known_names())
        parameters = inspect.signature(self.function).parameters.values()
        defaults = {each.name: [each.default] for each in parameters if each.default is not each.empty}
        names: Iterable[str] = expansion.known_names()
        if isinstance(expansion, ExpandDicts):
            if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
                raise TypeError("expand_kwargs() needs a task group function without * or ** parameters")
            names = [each.name for each in parameters if each.name not in self.partial_kwargs]
        mapped = {name: MappedArgument(expansion, name, defaults.get(name, ())) for name in names}
        return self._fill(MappedTaskGroup(expansion=expansion, **self._options()), (), mapped)

    def _options(self) -> dict[str, Any]:
        return {"add_suffix_on_collision": True, **self.tg_kwargs}

    def _fill(self, group: TaskGroup, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        self._is_waiting = False
        with group:
            group.tooltip = group.tooltip or self.function.__doc__ or ""
            group.doc_md = group.doc_md or self.function.__doc__
            result = self.function(*args, **{**self.partial_kwargs, **kwargs})
        return group if result is None else result


@overload
def task_group(python_callable: Function, **kwargs: Any) -> TaskGroupFactory: ...
@overload
def task_group(python_callable: str | None = None, **kwargs: Any) -> Callable[[Function], TaskGroupFactory]: ...
def task_group(python_callable: Function | str | None = None, **kwargs: Any) -> Any:
    """Takes TaskGroup's arguments by keyword. As in Airflow, an id given by position is not used."""
    if callable(python_callable):
        return TaskGroupFactory(python_callable, kwargs)
    return functools.partial(TaskGroupFactory, kwargs=kwargs)


@overload
def dag(dag_id: Function, **kwargs: Any) -> Callable[..., DAG]: ...
@overload
def dag(dag_id: str = "", **kwargs: Any) -> Callable[[Function], Callable[..., DAG]]: ...
def dag(dag_id: Function | str = "", **kwargs: Any) -> Any:
    """Takes DAG's arguments. Calling the function makes the DAG, with the function's parameters as its params."""
    if callable(dag_id):
        return dag("", **kwargs)(dag_id)
    given_id = dag_id.strip()

    def decorate(function: Function) -> Callable[..., DAG]:
        @functools.wraps(function)
        def build(*args: Any, **values: Any) -> DAG:
            call = inspect.signature(function).bind(*args, **values)
            call.apply_defaults()
            with DAG(given_id or function.__name__, **kwargs) as made:
                made.doc_md = made.doc_md or function.__doc__
                returned = function(**{name: made.param(name, value) for name, value in call.arguments.items()})
                if is_return_value(returned):
                    made.add_result(returned)
            return made

        return build

    return decorate
