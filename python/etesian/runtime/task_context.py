"""Builds the context that a task, its templates and its callbacks get."""

from __future__ import annotations

import datetime as dt
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pendulum import DateTime

from etesian import dialect as dialects
from etesian import timezone
from etesian.config.configuration import conf
from etesian.exceptions import AirflowNotFoundException, VariableNotFound
from etesian.runtime import asset_events, macros, state_store
from etesian.runtime.connection import Connection
from etesian.runtime.context import Context, Later, running_dialect
from etesian.runtime.records import read_instant
from etesian.runtime.variable import Variable
from etesian.utils.types import NOTSET
from etesian.values.params import process_params

if TYPE_CHECKING:
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance

REMOVED_NAMES = frozenset(
    {"conf", "execution_date", "next_execution_date", "prev_execution_date", "prev_execution_date_success"}
    | {"triggering_dataset_events"}
    | {f"{day}_ds{form}" for day in ("next", "prev", "tomorrow", "yesterday") for form in ("", "_nodash")}
)

conf.running_dialect = running_dialect


class _Accessor:
    """Looks a name up when a template reads it as an attribute or an item."""

    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self.__look_up = look_up

    def __getattr__(self, name: str) -> Any:
        # copy, pickle and Jinja probe for special attributes.
        if name.startswith(("__", "_Accessor")) or name in ("jinja_pass_arg", "unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self.__look_up(name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} (dynamic access)>"


class VariableAccessor(_Accessor):
    def __init__(self, deserialize_json: bool, strict: bool) -> None:
        super().__init__(functools.partial(Variable.get, deserialize_json=deserialize_json))
        self._deserialize_json = deserialize_json
        self._strict = strict

    def get(self, key: str, default: Any = NOTSET) -> Any:
        """With no default, a missing Variable is an error if `strict`, and else gives the marker NOTSET."""
        try:
            return Variable.get(key, default, self._deserialize_json)
        except VariableNotFound:
            if self._strict:
                raise
            return NOTSET


class ConnectionAccessor(_Accessor):
    def __init__(self) -> None:
        super().__init__(lambda conn_id: Connection.get_connection_from_secrets(conn_id))

    def get(self, conn_id: str, default_conn: Any = None) -> Any:
        try:
            return Connection.get_connection_from_secrets(conn_id)
        except AirflowNotFoundException:
            return default_conn


def build_context(ti: TaskInstance, *, lenient_params: bool = False) -> Context:
    task, run = ti.task, ti.dag_run
    context = build_run_context(task.dag, run, ti.job, ti.dialect)
    context.update(
        task=task,
        ti=ti,
        task_instance=ti,
        task_instance_key_str=f"{ti.dag_id}__{ti.task_id}__{context.get('ds_nodash', run.run_id)}",
        task_reschedule_count=ti.job.get("reschedules", 0),
        inlets=task.inlets,
        outlets=task.outlets,
        map_index_template=getattr(task, "map_index_template", None),
        expanded_ti_count=None,
        inlet_events=asset_events.InletEventsAccessors(task.inlets),
        outlet_events=ti.outlet_events,
        params=process_params(task.dag, task, run.conf, suppress_exception=lenient_params),
        **state_store.context_members(ti),
    )
    return context


def build_run_context(dag: Any, run: DagRun, job: dict[str, Any], dialect: int) -> Context:
    """The members that need no task."""
    removed_names = job.get("removed_names", dialects.switch("removed_names_in_templates", dialect))
    strict = dialects.switch("var_get_without_default_raises", dialect)
    found: list[DagRun | None] = []

    def of_last_success(member: str) -> Later:
        def compute() -> DateTime | None:
            if not found:
                found.append(run.get_previous_dagrun("success"))
            return _pendulum(getattr(found[0], member, None))

        return Later(compute)

    def triggering() -> asset_events.TriggeringAssetEventsAccessor:
        return asset_events.TriggeringAssetEventsAccessor(run.consumed_asset_events)

    context = Context(
        dag=dag,
        dag_run=run,
        run_id=run.run_id,
        macros=macros,
        var={"json": VariableAccessor(True, strict), "value": VariableAccessor(False, strict)},
        conn=ConnectionAccessor(),
        params=Later(lambda: process_params(dag, None, run.conf, suppress_exception=True)),
        triggering_asset_events=Later(triggering),
        triggering_dataset_events=Later(lambda: triggering().by_uri()),
        test_mode=bool(job.get("test_mode")),
        prev_start_date_success=of_last_success("start_date"),
        prev_end_date_success=of_last_success("end_date"),
    )
    if dialect == 3 or run.partition_key:
        context.update(partition_key=run.partition_key, partition_date=_pendulum(run.partition_date))
    if removed_names:
        # Airflow 3 code may well have a parameter of its own with this name.
        context["conf"] = conf
    else:
        context.hidden_from_templates = REMOVED_NAMES
    if run.logical_date is not None:
        context.update(
            _dates(run, run.logical_date, job),
            prev_data_interval_start_success=of_last_success("data_interval_start"),
            prev_data_interval_end_success=of_last_success("data_interval_end"),
            prev_execution_date_success=of_last_success("logical_date"),
        )
    return context


def _dates(run: DagRun, date: dt.datetime, job: dict[str, Any]) -> dict[str, Any]:
    ts = date.isoformat()
    compact = ts.replace("-", "").replace(":", "")
    # A manual run has no place in the schedule, so Airflow 2 makes it its own neighbour.
    previous = date if run.external_trigger else read_instant(job.get("previous_logical_date"))
    following = date if run.external_trigger else read_instant(job.get("next_logical_date"))
    members = {
        "ts": ts,
        "ts_nodash": compact[:15],
        "ts_nodash_with_tz": compact,
    }
    instants = {
        "logical_date": date,
        "execution_date": date,
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
        "prev_execution_date": previous,
        "next_execution_date": following,
    }
    days = {
        "ds": date,
        "prev_ds": previous,
        "next_ds": following,
        "yesterday_ds": date - dt.timedelta(days=1),
        "tomorrow_ds": date + dt.timedelta(days=1),
    }
    texts = {name: day and day.date().isoformat() for name, day in days.items()}
    return {
        **members,
        **texts,
        **{f"{name}_nodash": text and text.replace("-", "") for name, text in texts.items()},
        **{name: _pendulum(instant) for name, instant in instants.items()},
    }


def _pendulum(value: dt.datetime | None) -> DateTime | None:
    """Many times faster than `pendulum.instance`."""
    if value is None:
        return None
    at = value.astimezone(timezone.utc)
    return DateTime(at.year, at.month, at.day, at.hour, at.minute, at.second, at.microsecond, timezone.utc)
