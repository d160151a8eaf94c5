"""A graph of tasks, with its schedule and limits."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta, tzinfo
from types import TracebackType
from typing import TYPE_CHECKING, Any, TypeVar

from etesian import dialect as dialects
from etesian import timezone
from etesian.authoring import arguments, graph, signs, validation
from etesian.authoring.by_hand import DagByHand
from etesian.authoring.documentation import markdown
from etesian.authoring.errors import BadValue, DagError, calling_place, calling_place_in, unknown_arguments
from etesian.authoring.node import DAGNode, as_nodes, validate_key
from etesian.authoring.queries import RunQueries
from etesian.authoring.scope import DagContext, TaskGroupContext
from etesian.authoring.tags import Tags
from etesian.authoring.task_group import TaskGroup
from etesian.authoring.timetables import Timetable, timetable_for
from etesian.authoring.xcom_arg import is_return_value
from etesian.config import settings
from etesian.exceptions import DuplicateTaskIdFound, NodeNotFound, TaskNotFound
from etesian.states import DagRunType
from etesian.utils.logging_mixin import LoggingMixin
from etesian.utils.types import NOTSET
from etesian.values.fields import as_list, can_change, snapshot
from etesian.values.params import DagParam, ParamsDict

if TYPE_CHECKING:
    import jinja2
    from typing_extensions import Self

    from etesian.authoring.operator import BaseOperator
    from etesian.runtime.dag_run import DagRun

DagStateChangeCallback = Callable[[Any], Any]
ScheduleArg = Any
Other = TypeVar("Other")

# The engine has the same limit. Here it stops a loop that runs away before memory does.
_MOST_TASKS = 250_000
_NUMBERED = re.compile(r"(.*)__(\d+)")

_CONVERSIONS: dict[str, arguments.Conversion] = {
    "description": arguments.instance_of(str, "a string", optional=True),
    "default_args": lambda value: dict(arguments.instance_of(Mapping, "a dict")(value or {})),
    "start_date": arguments.instant,
    "end_date": arguments.instant,
    "max_active_tasks": arguments.at_least(0),
    "max_active_runs": arguments.at_least(0),
    "max_consecutive_failed_dag_runs": arguments.at_least(0),
    "dagrun_timeout": arguments.instance_of(timedelta, "a timedelta", optional=True),
    "template_searchpath": lambda value: [os.fspath(folder) for folder in as_list(value)] or None,
    "params": lambda value: value if isinstance(value, ParamsDict) else ParamsDict(value),
    "fail_fast": arguments.flag,
    "allowed_run_types": lambda value: None if value is None else frozenset(map(DagRunType, _one_or_many(value))),
    "wait_for_previous_run": arguments.flag,
    "render_template_as_native_obj": arguments.flag,
}


class DAG(LoggingMixin, RunQueries, DagByHand):
    """Takes the arguments of Airflow 1.10, 2 and 3. What `schedule` and `catchup` mean depends on `dialect`."""

    is_subdag = False
    # Each DAG has its own. It is named here so that `MagicMock(spec=DAG)` has it.
    task_group_dict: dict[str, TaskGroup] = {}
    # True of what `partial_subset` gives, if that left a task out.
    partial = False
    parent_dag: DAG | None = None
    subdags: tuple[DAG, ...] | list[DAG] = ()
    # Keys that `etesian check` must not report, although no task may take them.
    _used_default_args: tuple[str, ...] = ()
    # A YAML DAG with short names for its operators, which no Airflow knows.
    _is_written_for_etesian = False
    # How many tasks skip_tests has looked at, and whether one has a `skip_if` of its own.
    _skip_if_verdict = 0, False

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        *,
        schedule: ScheduleArg = NOTSET,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        template_searchpath: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
        template_undefined: type[jinja2.Undefined] | None = None,
        user_defined_macros: dict[str, Any] | None = None,
        user_defined_filters: dict[str, Any] | None = None,
        default_args: Mapping[str, Any] | None = None,
        max_active_tasks: int | None = None,
        max_active_runs: int | None = None,
        max_consecutive_failed_dag_runs: int | None = None,
        dagrun_timeout: timedelta | None = None,
        deadline: Any = None,
        sla_miss_callback: Any = None,
        catchup: bool | None = None,
        on_success_callback: DagStateChangeCallback | Collection[DagStateChangeCallback] | None = None,
        on_failure_callback: DagStateChangeCallback | Collection[DagStateChangeCallback] | None = None,
        doc_md: str | None = None,
        params: Mapping[str, Any] | None = None,
        access_control: Mapping[str, Any] | None = None,
        is_paused_upon_creation: bool | None = None,
        jinja_environment_kwargs: dict[str, Any] | None = None,
        render_template_as_native_obj: bool = False,
        tags: Collection[str] | None = None,
        owner_links: dict[str, str] | None = None,
        auto_register: bool = True,
        fail_fast: bool = False,
        dag_display_name: str | None = None,
        allowed_run_types: str | Collection[str] | None = None,
        disable_bundle_versioning: bool = False,
        rerun_with_latest_version: bool | None = None,
        wait_for_previous_run: bool = False,
        schedule_interval: ScheduleArg = NOTSET,
        timetable: Timetable | None = None,
        concurrency: int | None = None,
        fail_stop: bool | None = None,
        default_view: str | None = None,
        orientation: str | None = None,
        full_filepath: str | None = None,
        **kwargs: Any,
    ) -> None:
        given = locals()
        validate_key(dag_id)
        if kwargs:
            raise unknown_arguments(f"DAG {dag_id!r}", kwargs, inspect.signature(DAG).parameters)
        removed = ("timetable", "concurrency", "fail_stop", "default_view", "orientation", "full_filepath")
        self._removed_arguments = [name for name in removed if given[name] is not None]
        if schedule_interval is not NOTSET:
            self._removed_arguments.append("schedule_interval")
        for name in self._removed_arguments:
            dialects.note_removed_name(name, only_in_import=True)

        self.dag_id = dag_id
        self._defined_at = (DagContext.importing and calling_place_in(DagContext.importing)) or calling_place()
        self.fileloc = self._defined_at.file
        self._dialect: int | None = None
        self.inferred_dialect: int | None = None
        self.dialect_is_assumed = False
        self.task_dict: dict[str, BaseOperator] = {}
        self.default_args: dict[str, Any] = default_args  # type: ignore[assignment]
        self.params: ParamsDict = ParamsDict(params)
        self.params.update(self.default_args.pop("params", None) or {})
        self._set_dates(start_date, end_date)
        self._schedule = _one_schedule(dag_id, schedule, schedule_interval, NOTSET if timetable is None else timetable)
        self._catchup: bool | None = None
        if catchup is not None:
            self.catchup = catchup

        self.max_active_tasks = _limit(concurrency or max_active_tasks, "max_active_tasks_per_dag", 16)
        self.max_active_runs = _limit(max_active_runs, "max_active_runs_per_dag", 16)
        self.max_consecutive_failed_dag_runs = _limit(
            max_consecutive_failed_dag_runs, "max_consecutive_failed_dag_runs_per_dag", 0
        )
        self.dagrun_timeout = dagrun_timeout
        self.fail_fast = fail_fast or bool(fail_stop)
        self.wait_for_previous_run = wait_for_previous_run
        self.is_paused_upon_creation = is_paused_upon_creation
        self.on_success_callback = on_success_callback
        self.on_failure_callback = on_failure_callback
        self.deadline = deadline
        self.sla_miss_callback = sla_miss_callback
        self.access_control = access_control
        self.auto_register = auto_register
        self.disable_bundle_versioning = disable_bundle_versioning
        self.rerun_with_latest_version = rerun_with_latest_version
        self.allowed_run_types = allowed_run_types
        if self.allowed_run_types:
            _check_own_runs_are_allowed(self)

        self.template_searchpath: list[str] | None = template_searchpath  # type: ignore[assignment]
        self.template_undefined = template_undefined
        self.user_defined_macros = user_defined_macros
        self.user_defined_filters = user_defined_filters
        self.jinja_environment_kwargs = jinja_environment_kwargs
        self.render_template_as_native_obj = render_template_as_native_obj

        self.description = description
        self.dag_display_name = dag_display_name or dag_id
        self.doc_md = markdown(doc_md, self.folder)
        self.tags = Tags(as_list(tags))
        self.owner_links = owner_links or {}
        self.default_view = default_view
        self.orientation = orientation

        self.task_group_dict = {}
        self.edge_info: dict[str, dict[str, dict[str, Any]]] = {}
        self._highest_suffix: dict[str, int] = {}
        self.task_defaults = settings.task_defaults()
        self.task_group = TaskGroup.create_root(self)
        if any(map(can_change, self.default_args.values())) and dialects.switch(
            "default_args_are_copied_deeply", self.dialect
        ):
            self.default_args = snapshot(self.default_args)
        validation.check_new_dag(self)

    def _set_dates(self, start_date: datetime | None, end_date: datetime | None) -> None:
        defaults = self.default_args
        if isinstance(defaults.get("start_date"), str):
            defaults["start_date"] = timezone.parse(defaults["start_date"], getattr(start_date, "tzinfo", None))
            # Airflow 2 too takes such a date as the DAG's own.
            start_date = start_date or defaults["start_date"]
        self.inherits_start_date = start_date is None
        self.start_date = start_date = start_date or defaults.get("start_date")
        self.end_date = end_date
        self._zone: tzinfo | None = getattr(start_date, "tzinfo", None)
        self._zone_of_defaults: tzinfo | None = getattr(defaults.get("start_date"), "tzinfo", None)
        if isinstance(defaults.get("end_date"), str):
            defaults["end_date"] = timezone.parse(defaults["end_date"], self.timezone)
        for name in defaults.keys() & {"start_date", "end_date"}:
            defaults[name] = arguments.converted(arguments.instant, name, defaults[name], self.dag_id)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CONVERSIONS:
            value = arguments.converted(_CONVERSIONS[name], name, value, vars(self).get("dag_id", "DAG"))
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    def __lt__(self, other: DAG) -> bool:
        return self.dag_id < other.dag_id

    def __getitem__(self, node_id: str) -> DAGNode:
        if node := self.task_dict.get(node_id) or self.task_group_dict.get(node_id):
            return node
        raise NodeNotFound(f"DAG {self.dag_id!r} has no task or group {node_id!r}")

    # Without this, `__getitem__` would make Python try to count through a DAG.
    __iter__ = None

    def __enter__(self) -> Self:
        DagContext.push(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, tb: TracebackType | None) -> None:
        DagContext.pop()

    def __rshift__(self, other: Other) -> Other:
        """Airflow 1.10's `dag >> task`."""
        dialects.note_removed_name("dag >> task")
        self.add_tasks(task for node in as_nodes(other) for task in node.roots)
        return other

    # What depends on the dialect.

    @property
    def dialect(self) -> int:
        """2 or 3. Until the file's import has ended, it follows the signs given so far."""
        return self._dialect or signs.dialect_so_far(self)

    @dialect.setter
    def dialect(self, value: int) -> None:
        self._dialect = value

    @property
    def timezone(self) -> tzinfo:
        if self._zone:
            return self._zone
        if self._zone_of_defaults and dialects.switch("naive_start_date_takes_zone_of_defaults", self.dialect):
            return self._zone_of_defaults
        return timezone.default_timezone()

    @timezone.setter
    def timezone(self, value: tzinfo) -> None:
        self._zone = value

    @property
    def _schedule(self) -> ScheduleArg:
        """Kept under its public name, where tests look for it in `vars(dag)`."""
        return vars(self).get("schedule", NOTSET)

    @_schedule.setter
    def _schedule(self, value: ScheduleArg) -> None:
        vars(self)["schedule"] = value
        if value is NOTSET:
            del vars(self)["schedule"]

    @property
    def has_schedule_argument(self) -> bool:
        return self._schedule is not NOTSET

    @property
    def schedule(self) -> ScheduleArg:
        if self.has_schedule_argument:
            return self._schedule
        return timedelta(days=1) if dialects.switch("omitted_schedule_is_daily", self.dialect) else None

    @schedule.setter
    def schedule(self, value: ScheduleArg) -> None:
        self._schedule = value

    schedule_interval = schedule

    @property
    def timetable(self) -> Timetable:
        return timetable_for(self.schedule, self.timezone, self.dialect)

    @timetable.setter
    def timetable(self, value: Timetable) -> None:
        self._schedule = value

    @property
    def timetable_summary(self) -> str:
        return self.timetable.summary

    @property
    def catchup(self) -> bool:
        if self._catchup is not None:
            return self._catchup
        return settings.dialect_flag("catchup_by_default", self.dialect)

    @catchup.setter
    def catchup(self, value: bool) -> None:
        self._catchup = arguments.converted(arguments.flag, "catchup", value, self.dag_id)

    # Its tasks.

    def add_task(self, task: BaseOperator) -> None:
        if task._dag is self:
            return
        if task._dag is not None:
            raise BadValue(f"task {task.task_id!r} is already in {task.dag_id!r}, and cannot move to {self.dag_id!r}")
        if len(self.task_dict) >= _MOST_TASKS:
            raise DagError(
                f"DAG {self.dag_id!r} has over {_MOST_TASKS} tasks, which is the limit. Split it, or map one task"
            )
        if self.fail_fast:
            validation.check_new_task_of_fail_fast(task)
        self.claim_id(task.task_id)
        self.task_dict[task.task_id] = task
        (task.task_group or TaskGroupContext.get_current(self) or self.task_group).add(task)
        # Whether a start_date from default_args bounds the tasks' own depends on the dialect, so that waits.
        if task.start_date is None or (self.start_date and not self.inherits_start_date):
            vars(task)["start_date"] = max(filter(None, (task.start_date, self.start_date)), default=None)
        vars(task)["end_date"] = min(filter(None, (task.end_date, self.end_date)), default=None)
        task._dag = self

    def add_result(self, xcom_arg: Any) -> Any:
        """Puts what a task returns among the results of each run."""
        if not is_return_value(xcom_arg):
            raise ValueError(f"Only plain return value can be used as dag result, not {xcom_arg!r}")
        xcom_arg.operator.returns_dag_result = True
        return xcom_arg

    def add_tasks(self, tasks: Iterable[BaseOperator]) -> None:
        for task in tasks:
            self.add_task(task)

    def claim_id(self, node_id: str) -> None:
        """Tasks and groups share one space of ids."""
        stem, _, last = node_id.rpartition(".")
        group_id = stem if last in ("upstream_join_id", "downstream_join_id") else node_id
        if holder := self.task_dict.get(node_id) or self.task_group_dict.get(group_id):
            place = holder._defined_at
            raise DuplicateTaskIdFound(
                f"Task id {node_id!r} has already been added to the DAG {self.dag_id!r}, at {place.file}:{place.line}"
            )
        if numbered := _NUMBERED.fullmatch(node_id):
            self._highest_suffix[numbered[1]] = max(self._highest_suffix.get(numbered[1], 0), int(numbered[2]))

    def unused_id(self, name: str, group: TaskGroup) -> str:
        """`name`, or else `name__1`, `name__2` and so on, for a new member of the group."""
        if group.child_id(name) not in self.task_dict and group.child_id(name) not in self.task_group_dict:
            return name
        stem = numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name
        return f"{stem}__{self._highest_suffix.get(group.child_id(stem), 0) + 1}"

    @property
    def tasks(self) -> list[BaseOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def task_count(self) -> int:
        return len(self.task_dict)

    @property
    def roots(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[BaseOperator]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def tasks_upstream_of_teardowns(self) -> list[BaseOperator]:
        return [task for teardown in self.teardowns for task in teardown.upstream_list if not task.is_teardown]

    @property
    def task(self) -> Any:
        """`@dag.task`."""
        from etesian.taskflow.decorators import task

        return functools.partial(task, dag=self)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    def get_task(self, task_id: str) -> BaseOperator:
        if task_id not in self.task_dict:
            raise TaskNotFound(f"Task {task_id} not found")
        return self.task_dict[task_id]

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def get_edge_info(self, upstream_task_id: str, downstream_task_id: str) -> dict[str, Any]:
        return self.edge_info.get(upstream_task_id, {}).get(downstream_task_id, {})

    def set_edge_info(self, upstream_task_id: str, downstream_task_id: str, info: dict[str, Any]) -> None:
        self.edge_info.setdefault(upstream_task_id, {})[downstream_task_id] = info

    def topological_sort(self) -> tuple[BaseOperator, ...]:
        return tuple(graph.in_order(self))

    def check_cycle(self) -> None:
        graph.in_order(self)

    test_cycle = check_cycle

    # The rest of Airflow's interface.

    @property
    def folder(self) -> str:
        return os.path.dirname(self.fileloc)

    @property
    def relative_fileloc(self) -> str:
        return self.fileloc.removeprefix(os.path.join(settings.text("core", "dags_folder") or os.sep, ""))

    filepath = relative_fileloc

    @property
    def owner(self) -> str:
        return ", ".join(dict.fromkeys(task.owner for task in self.tasks))

    @property
    def concurrency(self) -> int:
        return self.max_active_tasks

    @concurrency.setter
    def concurrency(self, value: int) -> None:
        self.max_active_tasks = value

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        return DagParam(self, name, default)

    def get_template_env(self, *, force_sandboxed: bool = False) -> jinja2.Environment:
        from etesian.runtime import templating

        return templating.jinja_environment(self, force_sandboxed)

    def resolve_template_files(self) -> None:
        for task in self.tasks:
            task.resolve_template_files()

    def validate(self) -> None:
        """Raises what would keep this DAG from loading."""
        validation.validate(self)
        validation.check_owner_links(self)
        self.timetable.validate()

    def validate_setup_teardown(self) -> None:
        validation.check_tasks(self, validation.setup_faults)

    @property
    def has_on_success_callback(self) -> bool:
        return self.on_success_callback is not None

    @property
    def has_on_failure_callback(self) -> bool:
        return self.on_failure_callback is not None

    def test(self, *args: Any, **kwargs: Any) -> DagRun:
        """Runs the DAG once, with its tasks in this process. See `dag_test.run.run_dag` for the arguments."""
        from etesian.dag_test.run import run_dag

        return run_dag(self, *args, **kwargs)


def _limit(given: int | None, setting: str, default: int) -> int:
    return settings.integer("core", setting, default) if given is None else given


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _check_own_runs_are_allowed(dag: DAG) -> None:
    timetable = dag.timetable
    own = DagRunType.SCHEDULED if timetable.can_be_scheduled else DagRunType.MANUAL
    if timetable.asset_condition:
        own = DagRunType.ASSET_TRIGGERED
    if own not in (dag.allowed_run_types or ()):
        raise ValueError(f"DAG {dag.dag_id!r}: allowed_run_types must include {own.name}, given its schedule")


def _one_schedule(dag_id: str, *spellings: ScheduleArg) -> ScheduleArg:
    given = [each for each in spellings if each is not NOTSET]
    if sum(each is not None for each in given) > 1:
        raise ValueError(f"DAG {dag_id!r} may have only one of schedule, schedule_interval and timetable")
    return next((each for each in given if each is not None), None) if given else NOTSET
