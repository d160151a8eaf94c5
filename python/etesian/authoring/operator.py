"""The base of every task."""

from __future__ import annotations

import copy
import functools
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from types import TracebackType
from typing import TYPE_CHECKING, Any

from etesian import dialect
from etesian.authoring import skip_tests, validation
from etesian.authoring.arguments import TASK_CONVERSIONS, converted
from etesian.authoring.by_hand import TaskByHand
from etesian.authoring.defaults import BaseOperatorMeta, argument_names, refuse_nested_execute
from etesian.authoring.errors import Place, unknown_arguments
from etesian.authoring.node import DAGNode, validate_key
from etesian.authoring.running import RunningTask
from etesian.authoring.setup_teardown import SetupTeardownBlocks, SetupTeardownContext
from etesian.authoring.traits import TaskTraits
from etesian.authoring.xcom_arg import XComArg
from etesian.config import settings
from etesian.states import TriggerRule
from etesian.utils.links import url_of
from etesian.utils.logging_mixin import LoggingMixin
from etesian.utils.types import NOTSET, ArgNotSet
from etesian.values.fields import template_values
from etesian.values.params import ParamsDict

if TYPE_CHECKING:
    from typing_extensions import Self

    from etesian.authoring.dag import DAG
    from etesian.authoring.expansion import Expansion
    from etesian.authoring.mapping import MappedTaskGroup, OperatorPartial
    from etesian.authoring.task_group import TaskGroup
    from etesian.values.retry_policy import RetryPolicy

TaskStateChangeCallback = Callable[[Any], Any]
Callbacks = TaskStateChangeCallback | Collection[TaskStateChangeCallback] | None


class BaseOperator(RunningTask, TaskByHand, TaskTraits, LoggingMixin, DAGNode, metaclass=BaseOperatorMeta):
    """Subclass it, pass `**kwargs` on to this constructor, and write `execute(context)`."""

    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    template_fields_renderers: dict[str, str] = {}
    shallow_copy_attrs: Sequence[str] = ()
    operator_extra_links: Collection[Any] = ()
    ui_color = "#fff"
    ui_fgcolor = "#000"
    is_mapped = False
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    returns_dag_result = False

    _log_config_logger_name = "airflow.task.operators"
    _dag: DAG | None = None
    _defined_at = Place("", 0)
    # True from the end of construction until the task is about to run: the time in which a field can add an edge.
    _links_results = False
    # True for `@task`, where default_args also fill the parameters of the user's function.
    _passes_defaults_to_function = False
    _expansion: Expansion | None = None
    _is_mapped_over = False
    # Set on the operator that is built to run one instance of a mapped task. It is the mapped task.
    _stands_for: BaseOperator | None = None

    task_id: str
    owner: str
    email: str | Iterable[str] | None
    email_on_retry: bool
    email_on_failure: bool
    retries: int
    retry_delay: timedelta
    retry_exponential_backoff: float
    retry_policy: Any
    max_retry_delay: timedelta | None
    start_date: datetime | None
    end_date: datetime | None
    depends_on_past: bool
    ignore_first_depends_on_past: bool | None
    wait_for_past_depends_before_skipping: bool
    wait_for_downstream: bool
    params: ParamsDict | dict[str, Any]
    priority_weight: int
    weight_rule: Any
    queue: str
    pool: str
    pool_slots: int
    sla: timedelta | None
    execution_timeout: timedelta | None
    on_execute_callback: Any
    on_failure_callback: Any
    on_success_callback: Any
    on_retry_callback: Any
    on_skipped_callback: Any
    trigger_rule: TriggerRule | str
    resources: Any
    run_as_user: str | None
    map_index_template: str | None
    max_active_tis_per_dag: int | None
    max_active_tis_per_dagrun: int | None
    executor: str | None
    executor_config: dict[str, Any]
    do_xcom_push: bool
    multiple_outputs: bool
    inlets: list[Any]
    outlets: list[Any]
    doc: str | None
    doc_md: str | None
    doc_json: str | None
    doc_yaml: str | None
    doc_rst: str | None
    allow_nested_operators: bool
    render_template_as_native_obj: bool | None
    # The `skip_if` argument. It has another name here because a subclass may have its own attribute `skip_if`.
    _given_skip_test: skip_tests.SkipTest | ArgNotSet
    _default_skip_test: Any
    _task_display_name: str | None
    _pre_execute_hook: Callable[..., Any] | None
    _post_execute_hook: Callable[..., Any] | None

    def __init__(
        self,
        *,
        task_id: str,
        owner: str | ArgNotSet = NOTSET,
        email: str | Iterable[str] | None = None,
        email_on_retry: bool | ArgNotSet = NOTSET,
        email_on_failure: bool | ArgNotSet = NOTSET,
        retries: int | ArgNotSet | None = NOTSET,
        retry_delay: timedelta | float | ArgNotSet = NOTSET,
        retry_exponential_backoff: float = False,
        max_retry_delay: timedelta | float | None = None,
        retry_policy: RetryPolicy | None = None,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        depends_on_past: bool = False,
        ignore_first_depends_on_past: bool | None = None,
        wait_for_past_depends_before_skipping: bool = False,
        wait_for_downstream: bool = False,
        dag: DAG | None = None,
        params: Mapping[str, Any] | None = None,
        default_args: Mapping[str, Any] | None = None,
        priority_weight: int = 1,
        weight_rule: Any = NOTSET,
        queue: str | ArgNotSet = NOTSET,
        pool: str | None = None,
        pool_slots: int = 1,
        sla: timedelta | None = None,
        execution_timeout: timedelta | ArgNotSet | None = NOTSET,
        on_execute_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        on_success_callback: Callbacks = None,
        on_retry_callback: Callbacks = None,
        on_skipped_callback: Callbacks = None,
        pre_execute: Callable[..., Any] | None = None,
        post_execute: Callable[..., Any] | None = None,
        trigger_rule: TriggerRule | str = TriggerRule.ALL_SUCCESS,
        resources: Any = None,
        run_as_user: str | None = None,
        map_index_template: str | None = None,
        max_active_tis_per_dag: int | None = None,
        max_active_tis_per_dagrun: int | None = None,
        executor: str | None = None,
        executor_config: dict[str, Any] | None = None,
        do_xcom_push: bool = True,
        multiple_outputs: bool = False,
        inlets: Any = None,
        outlets: Any = None,
        task_group: TaskGroup | None = None,
        doc: str | None = None,
        doc_md: str | None = None,
        doc_json: str | None = None,
        doc_yaml: str | None = None,
        doc_rst: str | None = None,
        task_display_name: str | None = None,
        logger_name: str | None = None,
        allow_nested_operators: bool = True,
        render_template_as_native_obj: bool | None = None,
        skip_if: skip_tests.SkipTest | ArgNotSet = NOTSET,
        task_concurrency: int | None = None,
        provide_context: bool | None = None,
        **kwargs: Any,
    ) -> None:
        # Nearly every argument becomes the attribute of the same name.
        given = dict(locals())
        for name in ("self", "kwargs", "dag", "default_args", "task_concurrency", "provide_context", "__class__"):
            del given[name]
        for name in ("task_display_name", "logger_name"):
            given[f"_{name}"] = given.pop(name)
        for name in ("pre_execute", "post_execute"):
            given[f"_{name}_hook"] = given.pop(name)

        validate_key(task_id)
        if task_group and task_group.group_id:
            validate_key(task_group.child_id(task_id))
        if resources is not None:
            from etesian.values.resources import as_resources

            given["resources"] = as_resources(resources)
        if render_template_as_native_obj is not None:
            given["_chose_rendering"] = "render_template_as_native_obj" not in (default_args or {})
        if given.pop("skip_if") is not NOTSET:
            skip_tests.checked(skip_if, task_id)
        if kwargs:
            receiver = f"{type(self).__name__} (task_id: {task_id})"
            raise unknown_arguments(receiver, kwargs, argument_names(type(self)))
        if provide_context is not None:
            dialect.note_removed_name("provide_context")
        if task_concurrency is not None:
            dialect.note_removed_name("task_concurrency")
            given["max_active_tis_per_dag"] = max_active_tis_per_dag or task_concurrency
        for name, default in (dag.task_defaults if dag else settings.task_defaults())._asdict().items():
            if given[name] is NOTSET:
                given[name] = default
        for name, conversion in TASK_CONVERSIONS.items():
            given[name] = converted(conversion, name, given[name], task_id)
        given.update(
            task_id=task_group.child_id(task_id) if task_group else task_id,
            depends_on_past=given["depends_on_past"] or given["wait_for_downstream"],
            params=params if isinstance(params, ParamsDict) else ParamsDict(params),
            _given_skip_test=skip_if,
            _default_skip_test=(default_args or {}).get("skip_if"),
            upstream_task_ids=set(),
            downstream_task_ids=set(),
        )
        vars(self).update(given)
        super().__init__()

        if isinstance(self.template_fields, str):
            warnings.warn(f"{self.task_type}.template_fields is a string, and is taken as a list of one", stacklevel=2)
            self.template_fields = [self.template_fields]
        if self._stands_for:
            identity = ("task_id", "_dag", "upstream_task_ids", "downstream_task_ids", "start_date", "end_date")
            vars(self).update({name: getattr(self._stands_for, name) for name in identity})
            return
        if dag:
            dag.add_task(self)
        SetupTeardownContext.note_new_task(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in TASK_CONVERSIONS:
            value = converted(TASK_CONVERSIONS[name], name, value, vars(self).get("task_id", type(self).__name__))
        elif name in ("is_setup", "is_teardown", "on_failure_fail_dagrun") and value and "task_id" in vars(self):
            validation.check_new_role(self, name)
        object.__setattr__(self, name, value)
        if self._links_results and name in self.template_fields:
            XComArg.apply_upstream_relationship(self, value)

    def __repr__(self) -> str:
        return f"<Task({self.task_type}): {self.task_id}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BaseOperator):
            return NotImplemented
        return type(self) is type(other) and (self.dag_id, self.task_id) == (other.dag_id, other.task_id)

    def __hash__(self) -> int:
        return hash((type(self), self.task_id))

    def __lt__(self, other: BaseOperator) -> bool:
        return self.task_id < other.task_id

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        shallow = {"params", "_log", *self.shallow_copy_attrs}
        for name, value in vars(self).items():
            vars(twin)[name] = copy.copy(value) if name in shallow else copy.deepcopy(value, memo)
        return twin

    # What a subclass writes.

    def pre_execute(self, context: Any) -> None:
        """Runs just before `execute`."""

    def execute(self, context: Any) -> Any:
        raise NotImplementedError(f"{self.task_type} has no execute(self, context) method")

    def post_execute(self, context: Any, result: Any = None) -> None:
        """Runs after `execute` has returned."""

    def on_kill(self) -> None:
        """Runs when the task is stopped or times out, to end work that is going on elsewhere."""

    def native_form(self) -> dict[str, Any] | None:
        """The document's `native` member, if the engine can run this task without Python."""
        return None

    @classmethod
    def _native_form_when_mapped(cls) -> dict[str, Any] | None:
        """The same for a mapped task of this class, whose arguments are not known yet."""
        return None

    @classmethod
    def _reaches_an_executor(cls) -> bool:
        """False if Airflow's scheduler would mark the task done by itself."""
        return True

    # Its place in the graph.

    @property
    def dag(self) -> DAG:
        if self._dag is None:
            raise RuntimeError(f"Operator {self} has not been assigned to a DAG yet")
        return self._dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        dag.add_task(self)

    def get_dag(self) -> DAG | None:
        return self._dag

    @property
    def dag_id(self) -> str:
        return self._dag.dag_id if self._dag else f"adhoc_{self.owner}"

    @property
    def node_id(self) -> str:
        return self.task_id

    @property
    def task_type(self) -> str:
        return self.operator_class.__name__

    # OpenLineage reads these five.
    _task_type = task_type
    _is_setup = property(lambda self: self.is_setup)
    _is_teardown = property(lambda self: self.is_teardown)

    @property
    def __from_mapped(self) -> bool:
        return self._stands_for is not None

    @property
    def _task_module(self) -> str:
        from etesian.utils.airflow_paths import module_in_airflow

        return module_in_airflow(self.operator_class, self._dag.dialect if self._dag else 3)

    @property
    def operator_class(self) -> type[BaseOperator]:
        return type(self)

    @property
    def operator_name(self) -> str:
        return str(getattr(self.operator_class, "custom_operator_name", self.task_type))

    @property
    def task_display_name(self) -> str:
        return self._task_display_name or self.task_id

    @property
    def priority_weight_total(self) -> int:
        rule = str(self.weight_rule)
        relatives = self.get_flat_relatives(upstream=rule == "upstream") if rule in ("upstream", "downstream") else []
        return sum(task.priority_weight for task in (self, *relatives))

    @property
    def label(self) -> str:
        prefix = self.task_group.child_id("") if self.task_group else ""
        return self._task_display_name or self.task_id.removeprefix(prefix)

    @property
    def roots(self) -> list[BaseOperator]:
        return [self]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [self]

    @property
    def output(self) -> XComArg:
        """The task's return value, for another task's template field."""
        return XComArg(self)

    def set_xcomargs_dependencies(self) -> None:
        """Makes this task wait for those whose results its template fields hold, now or later."""
        XComArg.apply_upstream_relationship(self, template_values(self))
        self._links_results = True

    def add_inlets(self, inlets: Iterable[Any]) -> None:
        self.inlets.extend(inlets)

    def add_outlets(self, outlets: Iterable[Any]) -> None:
        self.outlets.extend(outlets)

    def get_inlet_defs(self) -> list[Any]:
        return self.inlets

    def get_outlet_defs(self) -> list[Any]:
        return self.outlets

    @functools.cached_property
    def operator_extra_link_dict(self) -> dict[str, Any]:
        return {link.name: link for link in self.operator_extra_links}

    @functools.cached_property
    def extra_links(self) -> list[str]:
        return sorted(self.operator_extra_link_dict)

    def get_extra_links(self, ti: Any, link_name: str) -> str | None:
        link = self.operator_extra_link_dict.get(link_name)
        return url_of(link, self, ti) if link else None

    def get_task_instances(
        self, start_date: datetime | None = None, end_date: datetime | None = None, session: Any = None
    ) -> list[Any]:
        runs = self.dag.get_dagruns_between(start_date, end_date)
        return [ti for run in runs for ti in run._find_instances(task_ids=[self.task_id])]

    @classmethod
    def get_serialized_fields(cls) -> frozenset[str]:
        """Subclasses extend it for Airflow's scheduler. Nothing here reads it."""
        return frozenset()

    @classmethod
    def partial(cls, **kwargs: Any) -> OperatorPartial:
        """The arguments that all instances of a mapped task share. `expand` gives the rest."""
        from etesian.authoring.mapping import OperatorPartial

        return OperatorPartial(cls, kwargs)

    @property
    def mapped_group(self) -> MappedTaskGroup | None:
        return self.task_group.mapped_group if self.task_group else None

    @property
    def expansion(self) -> Expansion | None:
        """What gives this task several instances, if it or its group is mapped."""
        return group.expansion if (group := self.mapped_group) else self._expansion

    # Setup and teardown.

    def as_setup(self) -> Self:
        self.is_setup = True
        return self

    def as_teardown(self, *, setups: Any = None, on_failure_fail_dagrun: bool | None = None) -> Self:
        self.is_teardown = True
        self.trigger_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
        if on_failure_fail_dagrun is not None:
            self.on_failure_fail_dagrun = on_failure_fail_dagrun
        for setup in [setups] if hasattr(setups, "as_setup") else setups or ():
            setup.as_setup().set_downstream(self)
        return self

    def __enter__(self) -> SetupTeardownBlocks:
        return SetupTeardownContext.open([self])

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        SetupTeardownContext.close()

    def prepare_for_execution(self) -> Self:
        """A copy whose fields can be rendered without changing the DAG."""
        twin = copy.copy(self)
        twin._links_results = False
        if vars(twin).get("execute") is refuse_nested_execute:
            del vars(twin)["execute"]
        return twin
