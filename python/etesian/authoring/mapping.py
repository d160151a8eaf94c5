"""Tasks and groups that become one instance for each item of a collection."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any

from etesian.authoring.arguments import callbacks, converted
from etesian.authoring.defaults import argument_names, foreign_argument_names, surroundings
from etesian.authoring.errors import Unsupported, unknown_arguments
from etesian.authoring.expansion import ExpandDicts, ExpandEach, Expansion, longest_map, refuse_nesting
from etesian.authoring.operator import BaseOperator
from etesian.authoring.sequences import is_mappable
from etesian.authoring.task_group import TaskGroup
from etesian.authoring.xcom_arg import XComArg
from etesian.exceptions import UnmappableXComLengthPushed, UnmappableXComTypePushed, XComForMappingNotPushed
from etesian.utils.types import NOTSET
from etesian.values.fields import literal
from etesian.values.params import ParamsDict, process_params

_BASE_ARGUMENTS = argument_names(BaseOperator)
# The engine reads the rest of BaseOperator's arguments, once for all instances.
_EXPANDABLE = {
    "params",
    "execution_timeout",
    "skip_if",
    "pre_execute",
    "post_execute",
    "on_execute_callback",
    "retry_policy",
    "do_xcom_push",
    "multiple_outputs",
    "render_template_as_native_obj",
    "logger_name",
    "resources",
    "doc",
    "doc_md",
    "doc_json",
    "doc_rst",
    "doc_yaml",
}
# For these, Airflow 3 gives a mapped task the default in its class's own constructor.
_CLASS_DEFAULTED = """
    depends_on_past email_on_failure email_on_retry execution_timeout executor executor_config
    ignore_first_depends_on_past inlets map_index_template on_execute_callback on_failure_callback on_retry_callback
    on_skipped_callback on_success_callback outlets owner pool_slots priority_weight queue retries retry_delay
    retry_exponential_backoff retry_policy trigger_rule wait_for_downstream wait_for_past_depends_before_skipping
    weight_rule
"""
_CALLBACKS = tuple(f"on_{event}_callback" for event in ("success", "failure", "retry", "skipped"))


class OperatorPartial:
    """What `Operator.partial(...)` returns. It makes no task until it is expanded."""

    _is_waiting = False

    def __init__(self, operator_class: type[BaseOperator], kwargs: Mapping[str, Any]) -> None:
        _check_names(operator_class, "partial", kwargs)
        if "task_id" not in kwargs:
            raise TypeError(f"{operator_class.__name__}.partial() is missing keyword argument 'task_id'")
        self.operator_class = operator_class
        self.kwargs = dict(kwargs)
        for name in kwargs.keys() & {"on_execute_callback", *_CALLBACKS}:
            self.kwargs[name] = converted(callbacks, name, kwargs[name], kwargs["task_id"])

        self._is_waiting = True

    def __del__(self) -> None:
        if self._is_waiting:
            warnings.warn(f"Task {self.kwargs['task_id']!r} was never mapped! Call expand() on it", stacklevel=1)

    def expand(self, **kwargs: Any) -> MappedOperator:
        return self._expand(ExpandEach(kwargs), strict=True)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> MappedOperator:
        """With `strict=False`, a dict may replace an argument of `partial`."""
        return self._expand(ExpandDicts(kwargs), strict)

    def _expand(self, expansion: Expansion, strict: bool) -> MappedOperator:
        self._is_waiting = False
        task = MappedOperator.of(self.operator_class, self.kwargs, expansion, strict)
        task.check_expanded(expansion.known_names())
        return task


def _check_names(operator_class: type, method: str, names: Iterable[str]) -> None:
    known = argument_names(operator_class)
    if unknown := [name for name in names if name not in known]:
        raise unknown_arguments(f"{operator_class.__name__}.{method}()", unknown, known)


@functools.cache
def _class_defaults(operator_class: type) -> dict[str, Any]:
    found = {}
    names = set(_CLASS_DEFAULTED.split())
    for base in reversed(operator_class.__mro__[: operator_class.__mro__.index(BaseOperator)]):
        parameters = inspect.signature(vars(base)["__init__"]).parameters if "__init__" in vars(base) else {}
        found.update({name: each.default for name, each in parameters.items() if name in names})
    return {name: value for name, value in found.items() if value not in (None, NOTSET, inspect.Parameter.empty)}


def refuse_repeats(fixed: Iterable[str], expanded: Iterable[str]) -> None:
    if repeated := sorted(set(fixed) & set(expanded)):
        raise TypeError(f"already specified in partial(), so it cannot be given again: {', '.join(repeated)}")


class MappedOperator(BaseOperator):
    """Stands in the graph for all of its instances. Each attempt builds the real operator with `for_instance`."""

    is_mapped = True
    # These link the task to the results that it uses. They are never rendered.
    template_fields = ("_templates", "_sources")

    _operator_class: type[BaseOperator]
    _expansion: Expansion
    _strict: bool
    _assigned: set[str]
    partial_kwargs: dict[str, Any]
    # The members of `partial_kwargs` that are there only as defaults.
    _from_defaults: dict[str, Any]

    @classmethod
    def of(
        cls, operator_class: type[BaseOperator], kwargs: Mapping[str, Any], expansion: Expansion, strict: bool
    ) -> MappedOperator:
        shared = _BASE_ARGUMENTS - (foreign_argument_names(operator_class) & {"skip_if"})
        place = surroundings(dict(kwargs))
        defaults = {name: value for name, value in place["default_args"].items() if name in shared - kwargs.keys()}
        if (of_class := _class_defaults(operator_class)) and ("dag" not in place or place["dag"].dialect == 3):
            kwargs = {name: value for name, value in of_class.items() if name not in defaults} | dict(kwargs)
        task = cls(**{name: value for name, value in kwargs.items() if name in shared})
        if task.mapped_group:
            raise refuse_nesting()
        defaults = {name: getattr(task, name) for name in _CLASS_DEFAULTED.split() if name not in kwargs} | defaults
        vars(task).update(
            partial_kwargs={**defaults, **kwargs},
            _from_defaults=defaults,
            inherits_from_empty_operator=operator_class.inherits_from_empty_operator is True,
            inherits_from_skipmixin=operator_class.inherits_from_skipmixin is True,
            ui_color=operator_class.ui_color,
            ui_fgcolor=operator_class.ui_fgcolor,
            _operator_class=operator_class,
            _expansion=expansion,
            _strict=strict,
            _templates=[value for name, value in kwargs.items() if name in operator_class.template_fields],
            _sources=list(expansion.sources),
            _assigned=set(),
        )
        task.set_xcomargs_dependencies()
        _note_producers(expansion)
        return task

    def __setattr__(self, name: str, value: Any) -> None:
        """What a file or a policy assigns to this task also holds for its instances."""
        super().__setattr__(name, value)
        if "_assigned" in vars(self) and not name.startswith("_"):
            self._assigned.add(name)

    def __repr__(self) -> str:
        return f"<Mapped({self.task_type}): {self.task_id}>"

    @property
    def operator_class(self) -> type[BaseOperator]:
        return vars(self).get("_operator_class", type(self))  # type: ignore[no-any-return]

    @property
    def expand_input(self) -> Expansion:
        return self._expansion

    def iter_mapped_dependencies(self) -> Iterator[BaseOperator]:
        return (task for task, _ in self._expansion.iter_references())

    def _fixed_arguments(self) -> dict[str, Any]:
        implied = self._from_defaults
        return {name: value for name, value in self.partial_kwargs.items() if implied.get(name, NOTSET) is not value}

    def native_form(self) -> dict[str, Any] | None:
        return self.operator_class._native_form_when_mapped()

    def check_expanded(self, names: Iterable[str]) -> None:
        _check_names(self.operator_class, "expand", names)
        for name in sorted(_BASE_ARGUMENTS.intersection(names) - _EXPANDABLE):
            raise Unsupported(f"{name} cannot be expanded: all instances share it", "give it to partial()")
        if self._strict:
            # Expanded params are merged with the fixed ones.
            refuse_repeats(self._fixed_arguments().keys() - {"params"}, names)

    def unmap(self, resolve: Mapping[str, Any] | None) -> BaseOperator:
        self.check_expanded(resolve or {})
        return self._build(resolve or {})

    def expand_start_trigger_args(self, *, context: Any) -> Any:
        return self.for_instance(context).start_trigger_args

    def render_template_fields(self, context: Any, jinja_env: Any = None) -> None:
        """Puts the instance's rendered operator into the context, and leaves this task as it is."""
        context["task"] = context["ti"].task = task = self.for_instance(context)
        context["params"] = process_params(self.dag, task, getattr(context.get("dag_run"), "conf", None))
        task.render_template_fields(context, jinja_env)

    def for_instance(self, context: Any) -> BaseOperator:
        """The operator of the running instance, with its templates not yet rendered."""
        expanded, fetched = self._expansion.arguments(context)
        self.check_expanded(expanded)
        task = self._build(expanded)
        for field in task.template_fields:
            if any(getattr(task, field, None) is expanded[name] for name in fetched):
                setattr(task, field, literal(getattr(task, field)))
        return task

    def _build(self, expanded: Mapping[str, Any]) -> BaseOperator:
        params = ParamsDict(self.params)
        params.update(expanded.get("params") or {})
        place: dict[str, Any] = {"dag": self._dag, "task_group": self.task_group, "params": params}
        if own_defaults := self.partial_kwargs.get("default_args"):
            # Its params are among the task's already, and must not outrank the expanded ones.
            place["default_args"] = {**own_defaults, "params": None}
        # Calling the class would link a second task into the graph.
        task = self.operator_class.__new__(self.operator_class)
        vars(task)["_stands_for"] = self
        type(task).__init__(task, **{**self._fixed_arguments(), **expanded, **place})
        for name in _CALLBACKS:
            if name not in self._assigned and any(each not in getattr(self, name) for each in getattr(task, name)):
                raise Unsupported(
                    f"{self.task_type} sets {name} in its constructor, which is too late for a mapped task: "
                    "give it to partial()"
                )
        shared = ("_expansion", "_defined_at", *_CALLBACKS, *(self._assigned - {"params"} - expanded.keys()))
        vars(task).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return task


class DecoratedMappedOperator(MappedOperator):
    """A mapped `@task`, whose expanded arguments are its function's."""

    @property
    def python_callable(self) -> Callable[..., Any]:
        return self.partial_kwargs["python_callable"]  # type: ignore[no-any-return]

    def check_expanded(self, names: Iterable[str]) -> None:
        if self._strict:
            refuse_repeats(self.partial_kwargs["op_kwargs"], names)

    @property
    def op_kwargs_expand_input(self) -> Expansion:
        return self._expansion

    def unmap(self, resolve: Mapping[str, Any] | None) -> BaseOperator:
        expanded = (resolve or {}).get("op_kwargs", {})
        self.check_expanded(expanded)
        return self._build({"op_kwargs": {**self.partial_kwargs["op_kwargs"], **expanded}})

    def for_instance(self, context: Any) -> BaseOperator:
        expanded, fetched = self._expansion.arguments(context)
        protected = {name: literal(value) if name in fetched else value for name, value in expanded.items()}
        return self.unmap({"op_kwargs": protected})


class MappedTaskGroup(TaskGroup):
    """Each of its tasks has one instance for each item, and sees the results of the same index."""

    def __init__(self, *args: Any, expansion: Expansion, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.mapped_group:
            raise refuse_nesting()
        self.expansion = expansion
        self.mapped_group = self
        _note_producers(expansion)

    def iter_mapped_dependencies(self) -> Iterator[BaseOperator]:
        return (task for task, _ in self.expansion.iter_references())

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        super().__exit__(kind, error, tb)
        XComArg.apply_upstream_relationship(self, self.expansion)


def _note_producers(expansion: Expansion) -> None:
    for producer, _ in expansion.producers():
        vars(producer)["_is_mapped_over"] = True


def length_of_result(task: BaseOperator, result: Any) -> int | None:
    """How many instances a task's returned value can make. Raises if a task that is mapped over it could not be."""
    length = len(result) if task.do_xcom_push and is_mappable(result) else None
    if task._is_mapped_over and task.expansion is None:
        because = "a task is mapped over this one's result"
        if result is None or not task.do_xcom_push:
            raise XComForMappingNotPushed(f"{because}, but it pushed none")
        if length is None:
            raise UnmappableXComTypePushed(f"{because}, which has to be a list or a dict, not {type(result).__name__}")
        if length > (limit := longest_map()):
            raise UnmappableXComLengthPushed(f"{because}, which has {length} items; [core] max_map_length is {limit}")
    return length


def skipped_by_instance(task: BaseOperator, task_ids: Iterable[str]) -> list[str]:
    """As in Airflow, one instance of a branch or short circuit skips only its children's instances of its own index."""
    children = [task.dag.get_task(each) for each in task_ids if each in task.downstream_task_ids]
    for child in children:
        if child.expansion and child.expansion is not task.expansion:
            raise Unsupported(
                f"an instance of {task.task_id!r} cannot skip {child.task_id!r}, which is mapped separately: "
                "put both in one mapped task group"
            )
    return [child.task_id for child in children if child.expansion]
