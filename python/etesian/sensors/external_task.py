"""Waiting for tasks of another DAG, and marking that another DAG depends on a task."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from etesian import dialect
from etesian.client import engine
from etesian.exceptions import (
    AirflowException,
    AirflowSkipException,
    DuplicateStateError,
    ExternalDagFailedError,
    ExternalDagNotFoundError,
    ExternalTaskFailedError,
    ExternalTaskGroupFailedError,
    ExternalTaskGroupNotFoundError,
    ExternalTaskNotFoundError,
)
from etesian.operators.calendar import run_moment
from etesian.operators.editions import is_airflow_3, warn_as_provider
from etesian.operators.empty import EmptyOperator
from etesian.operators.links import XCOM_EXTERNAL_RUN_IDS, ExternalDagLink
from etesian.operators.native import is_optional_text, is_text, known_to_engine
from etesian.runtime.context import running_dialect
from etesian.sensors.date_functions import is_date_arithmetic
from etesian.sensors.engine_sensor import EngineSensor
from etesian.states import State, state_names
from etesian.utils.instants import as_instant
from etesian.utils.operator_helpers import make_kwargs_callable

if TYPE_CHECKING:
    from etesian.runtime.context import Context

_STATE_LISTS = ("allowed_states", "failed_states", "skipped_states")
_POLL_INTERVAL = "poll_interval is deprecated: use poke_interval"


@known_to_engine
class ExternalTaskSensor(EngineSensor):
    """Waits for tasks, a group or a whole run of another DAG, at this run's logical date or one derived from it."""

    template_fields: Sequence[str] = [
        "external_dag_id",
        "external_task_id",
        "external_task_ids",
        "external_task_group_id",
    ]
    ui_color = "#4db7db"
    operator_extra_links = [ExternalDagLink(is_published=False)]

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: Iterable[Any] | None = None,
        skipped_states: Iterable[Any] | None = None,
        failed_states: Iterable[Any] | None = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: float | None = None,
        **kwargs: Any,
    ) -> None:
        if poll_interval is not None:
            warn_as_provider(_POLL_INTERVAL)
            kwargs.setdefault("poke_interval", poll_interval)
        super().__init__(**kwargs)
        if sum(1 for given in (external_task_id, external_task_ids, external_task_group_id) if given) > 1:
            raise ValueError(
                f"sensor {self.task_id!r} may have only one of external_task_id, external_task_ids "
                "and external_task_group_id"
            )
        if execution_delta is not None and execution_date_fn is not None:
            raise ValueError(f"sensor {self.task_id!r} may have execution_delta or execution_date_fn, not both")
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.external_task_ids = [external_task_id] if external_task_id is not None else external_task_ids or None
        self.external_task_group_id = external_task_group_id
        self.allowed_states = list(allowed_states or ["success"])
        self.skipped_states = list(skipped_states or [])
        self.failed_states = list(failed_states or [])
        self.execution_delta = execution_delta
        self.execution_date_fn = execution_date_fn
        self.check_existence = check_existence
        self._check_states()
        self._dates: list[str] = []
        self._dates_can_change = False
        self.external_dates_filter: str | None = None

    @property
    def poll_interval(self) -> float:
        warn_as_provider(_POLL_INTERVAL)
        return self.poke_interval

    @poll_interval.setter
    def poll_interval(self, seconds: float) -> None:
        warn_as_provider(_POLL_INTERVAL)
        self.poke_interval = seconds

    def poke(self, context: Context) -> bool:
        if isinstance(self.external_task_ids, str):
            raise ValueError(f"external_task_ids must be a list: for {self.external_task_ids!r} use external_task_id")
        if len(set(self._task_ids())) < len(self._task_ids()):
            raise ValueError(f"external_task_ids names a task twice: {self.external_task_ids}")
        ti = self._ti_of_test(context)
        if self.check_existence and ti is None:
            self._check_for_existence()
        dates = self._dates_in(context)
        self.log.info("Poking for %s on %s", self._target(), ", ".join(self._dates))
        ending: AirflowException | None = None
        if self.failed_states and self._has_reached(dates, self.failed_states, ti):
            ending = self._failure()
        elif self.skipped_states and self._has_reached(dates, self.skipped_states, ti):
            ending = AirflowSkipException(f"{self._target()} is in one of skipped_states")
        elif self._count(dates, self.allowed_states, ti) != len(set(self._dates)):
            return False
        self._push_run_ids(context, dates)
        if ending:
            raise ending
        return True

    def execute_complete(self, context: Context, event: Any = None) -> Any:
        """The event is WorkflowTrigger's."""
        if event is None:
            raise ExternalTaskNotFoundError("the trigger gave no event")
        status = event["status"]
        if context and context.get("ti") is not None and is_airflow_3(self):
            dates = self._dates_in(context)
            if status in ("success", "skipped", "failed"):
                self._push_run_ids(context, dates)
        if status == "skipped" or (status != "success" and self.soft_fail):
            raise AirflowSkipException(f"the wait for {self._target()} has ended as {status}")
        if status != "success":
            kind = ExternalDagFailedError if status == "failed" else ExternalTaskNotFoundError
            raise kind(f"the wait for {self._target()} has ended as {status}")

    def _defer(self, context: Context) -> None:
        from etesian.operators.external_triggers import WorkflowTrigger

        names = ("external_dag_id", "external_task_ids", "external_task_group_id", "poke_interval", "soft_fail")
        arguments = {name: getattr(self, name) for name in (*names, *_STATE_LISTS)}
        arguments["logical_dates" if is_airflow_3(self) else "execution_dates"] = list(self._get_dttm_filter(context))
        self._defer_to(WorkflowTrigger(**arguments))

    def _ti_of_test(self, context: Context) -> Any:
        """Airflow 3's sensor learns everything from the context's `ti`, so that is what its users' tests mock."""
        return context.get("ti") if context and not engine.in_job() and is_airflow_3(self) else None

    def _dates_in(self, context: Context) -> list[datetime]:
        given = self._get_dttm_filter(context)
        dates = [as_instant(date, "the external date") for date in given]
        self._dates = [date.isoformat() for date in dates]
        self.external_dates_filter = ",".join(self._dates)
        return dates

    def _count(self, dates: list[datetime], states: list[Any], ti: Any) -> Any:
        if ti is None:
            return self.get_count(dates, None, states)
        which = {"dag_id": self.external_dag_id, "logical_dates": dates}
        if task_ids := self._task_ids():
            return ti.get_ti_count(task_ids=task_ids, states=states, **which) / len(task_ids)
        if not self.external_task_group_id:
            return ti.get_dr_count(states=states, **which)
        runs = ti.get_task_states(task_group_id=self.external_task_group_id, **which).values()
        return sum(bool(run) and all(state in states for state in run.values()) for run in runs)

    def _push_run_ids(self, context: Context, dates: list[datetime]) -> None:
        """As in Airflow, trouble with this note does not change how the sensor ends."""
        try:
            self._find_and_push_run_ids(context, dates)
        except Exception as error:
            self.log.warning("The ids of the runs that were found are not stored: %s", error)

    def _find_and_push_run_ids(self, context: Context, dates: list[datetime]) -> None:
        which: dict[str, Any] = {"dag_id": self.external_dag_id}
        if (ti := self._ti_of_test(context)) is not None:
            which |= {"task_ids": self._task_ids() or None, "task_group_id": self.external_task_group_id}
            ti.xcom_push(key=XCOM_EXTERNAL_RUN_IDS, value=sorted(ti.get_task_states(logical_dates=dates, **which)))
        elif engine.in_job() and context.get("task") is self:
            runs = engine.request("run.find", logical_dates=self._dates, **which) if dates else ()
            context["ti"].xcom_push(key=XCOM_EXTERNAL_RUN_IDS, value=sorted(run["run_id"] for run in runs))

    def get_external_task_group_task_ids(self, session: Any, dttm_filter: Sequence[datetime]) -> list[tuple[str, int]]:
        """The id and map index of each instance of the group. A group that doesn't exist stands for itself."""
        if not (group := self.external_task_group_id):
            return []
        dag = engine.request("dag.get", dag_id=self.external_dag_id)
        if dag is None or group not in dag["group_ids"]:
            return [(group, -1)]
        which = {"dag_id": self.external_dag_id, "logical_dates": [each.isoformat() for each in dttm_filter]}
        rows = engine.request("task.find", group_id=group, **which) if dttm_filter else ()
        return [(row["task_id"], row["map_index"]) for row in rows]

    def get_count(self, dttm_filter: Sequence[datetime], session: Any, states: list[Any]) -> float:
        """How many runs of those dates are in one of `states`. A run with only some of its tasks so is a fraction."""
        names = state_names(states)
        runs = self._states_by_run(dttm_filter)
        return sum(sum(state in names for state in run) / max(len(run), len(self._task_ids())) for run in runs)

    def _has_reached(self, dates: list[datetime], states: list[Any], ti: Any) -> bool:
        is_group = ti is None and self.external_task_group_id
        if not is_group or dialect.switch("one_task_speaks_for_its_group", running_dialect() or 2):
            return bool(self._count(dates, states, ti) > 0)
        return any(set(run) <= set(state_names(states)) for run in self._states_by_run(dates))

    def _get_dttm_filter(self, context: Context) -> Sequence[datetime]:
        if self.execution_date_fn is None:
            own = self._get_logical_date(context)
            return [own - self.execution_delta if self.execution_delta else own]
        requests: list[str] = []
        engine.observers.append(requests.append)
        try:
            dates = self._handle_execution_date_fn(context=context)
        finally:
            engine.observers.remove(requests.append)
        looks_up = any(method != "setting.get" for method in requests)
        self._dates_can_change = looks_up or not is_date_arithmetic(self.execution_date_fn)
        return list(dates) if isinstance(dates, list | tuple) else [dates]

    def _get_logical_date(self, context: Context) -> datetime:
        return run_moment(context)

    def _handle_execution_date_fn(self, context: Context) -> Any:
        assert self.execution_date_fn is not None
        members = {key: value for key, value in context.items() if key not in ("logical_date", "execution_date")}
        return make_kwargs_callable(self.execution_date_fn)(self._get_logical_date(context), **members, context=context)

    def _states_by_run(self, dates: Sequence[datetime]) -> list[list[str | None]]:
        """The states of what is awaited, for each external run that exists."""
        if not dates:
            return []
        query = {"dag_id": self.external_dag_id, "logical_dates": [each.isoformat() for each in dates]}
        if not self._awaits_tasks():
            return [[run["state"]] for run in engine.request("run.find", **query)]
        chosen = {"task_ids": self._task_ids()} if self.external_task_ids else {"group_id": self.external_task_group_id}
        runs: dict[str, list[str | None]] = {}
        for row in engine.request("task.find", **query, **chosen):
            runs.setdefault(row["run_id"], []).append(row["state"])
        return list(runs.values())

    def _check_for_existence(self) -> None:
        dag = engine.request("dag.get", dag_id=self.external_dag_id)
        where = f"DAG {self.external_dag_id!r}"
        if dag is None:
            raise ExternalDagNotFoundError(f"{where} does not exist")
        for task_id in self._task_ids():
            if task_id not in dag["task_ids"]:
                raise ExternalTaskNotFoundError(f"{where} has no task {task_id!r}")
        if self.external_task_group_id and self.external_task_group_id not in dag["group_ids"]:
            raise ExternalTaskGroupNotFoundError(f"{where} has no task group {self.external_task_group_id!r}")

    def _check_states(self) -> None:
        given = state_names(self.allowed_states + self.skipped_states + self.failed_states)
        valid = state_names(State.task_states if self._awaits_tasks() else State.dag_states)
        for state in given:
            if state not in valid:
                kind = "a task" if self._awaits_tasks() else "a run"
                choices = ", ".join(filter(None, valid))
                raise ValueError(f"sensor {self.task_id!r} names {state!r}, but the states of {kind} are {choices}")
            if given.count(state) > 1:
                raise DuplicateStateError(
                    f"sensor {self.task_id!r} has {state!r} twice in allowed_states, skipped_states and failed_states"
                )

    def _failure(self) -> AirflowException:
        reason = f"{self._target()} is in one of failed_states"
        if self.soft_fail:
            return AirflowSkipException(reason)
        if self.external_task_ids:
            return ExternalTaskFailedError(reason)
        return (ExternalTaskGroupFailedError if self.external_task_group_id else ExternalDagFailedError)(reason)

    def _target(self) -> str:
        dag = f"DAG {self.external_dag_id!r}"
        if self.external_task_ids:
            return f"task {' or '.join(map(repr, self.external_task_ids))} of {dag}"
        return f"task group {self.external_task_group_id!r} of {dag}" if self.external_task_group_id else dag

    def _awaits_tasks(self) -> bool:
        return bool(self.external_task_ids or self.external_task_group_id)

    def _task_ids(self) -> list[str]:
        return list(self.external_task_ids or ())

    def _event(self, context: Context) -> dict[str, str]:
        return {"status": "success"}

    def _condition(self, context: Context) -> dict[str, Any] | None:
        # A function that reads a Variable, a file or the clock may answer differently at the next poke.
        if self._dates_can_change and not self.deferrable:
            return None
        members = self._members()
        return members and {"kind": "external", "logical_dates": self._dates, **members}

    def _native_members(self) -> dict[str, Any] | None:
        delta = self.execution_delta or timedelta(0)
        plain = (
            self.execution_date_fn is None
            and type(delta) is timedelta
            and (self.external_task_ids is None or isinstance(self.external_task_ids, list | tuple))
            and is_text(self.external_dag_id, *self._task_ids())
            and is_optional_text(self.external_task_group_id)
            and len(set(self._task_ids())) == len(self._task_ids())
        )
        members = self._members() if plain else None
        return members and {"kind": "external_sensor", "delta": delta.total_seconds(), **members}

    def _members(self) -> dict[str, Any] | None:
        states = {name: state_names(getattr(self, name)) for name in _STATE_LISTS}
        if any(None in names for names in states.values()):
            return None
        return {
            "dag_id": self.external_dag_id,
            "task_ids": self._task_ids(),
            "group_id": self.external_task_group_id or None,
            "check_existence": bool(self.check_existence),
            **states,
        }


class ExternalTaskMarker(EmptyOperator):
    """Does nothing when run. Clearing it with its downstream tasks also clears the named task of another DAG."""

    template_fields: Sequence[str] = ["external_dag_id", "external_task_id", "logical_date"]
    ui_color = "#4db7db"
    operator_extra_links = [ExternalDagLink(is_published=False)]

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: str | datetime | None = None,
        recursion_depth: int = 10,
        execution_date: str | datetime | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if execution_date is not None:
            dialect.note_removed_name("execution_date")
        date = execution_date or logical_date
        if recursion_depth < 1:
            raise ValueError(f"recursion_depth of task {self.task_id!r} must be at least 1, not {recursion_depth}")
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.logical_date = date if isinstance(date, str | None) else as_instant(date, "logical_date").isoformat()
        self.recursion_depth = recursion_depth

    @property
    def external_clear_target(self) -> None:
        """None before Airflow 3.4, which is the first to have a class for it."""

    @classmethod
    def get_serialized_fields(cls) -> frozenset[str]:
        return frozenset({*super().get_serialized_fields(), "recursion_depth"})

    def marker_form(self) -> dict[str, Any]:
        """The `marker` member of the task's document."""
        return {
            "dag_id": self.external_dag_id,
            "task_id": self.external_task_id,
            "logical_date": self.logical_date or "{{ logical_date.isoformat() }}",
            "recursion_depth": self.recursion_depth,
        }
