"""A task that starts a run of another DAG."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from etesian import dialect, timezone
from etesian.authoring.operator import BaseOperator
from etesian.client import engine
from etesian.config.settings import deferrable_or_default
from etesian.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowSkipException,
    DagNotFound,
    DagRunAlreadyExists,
    DagRunTriggerException,
)
from etesian.operators.editions import is_airflow_3
from etesian.operators.links import XCOM_RUN_ID, TriggerDagRunLink
from etesian.operators.native import (
    WaitInEngine,
    engine_may_finish,
    is_json,
    is_optional_text,
    is_text,
    known_to_engine,
    runs_as_shipped,
)
from etesian.operators.parent_run import safe_inject_openlineage_properties_into_dagrun_conf
from etesian.runtime import trigger_values
from etesian.runtime.dag_run import DagRun
from etesian.runtime.other_dags import trigger_dag
from etesian.runtime.records import write_instant
from etesian.states import DagRunState, DagRunType, state_names
from etesian.utils.instants import as_instant, instant_template
from etesian.utils.types import NOTSET, ArgNotSet

if TYPE_CHECKING:
    from etesian.runtime.context import Context

XCOM_LOGICAL_DATE_ISO = "trigger_logical_date_iso"


class DagIsPaused(AirflowException):
    def __init__(self, dag_id: str) -> None:
        super().__init__(dag_id)
        self.dag_id = dag_id

    def __str__(self) -> str:
        return f"DAG '{self.dag_id}' is paused: unpause it"


@dataclass
class DagRunOrder:
    """What an Airflow 1.10 `python_callable` fills in and returns. Returning None triggers nothing."""

    run_id: str | None = None
    payload: Any = None


@known_to_engine
class TriggerDagRunOperator(BaseOperator):
    template_fields: Sequence[str] = (
        "trigger_dag_id",
        "trigger_run_id",
        "logical_date",
        "conf",
        "wait_for_completion",
        "skip_when_already_exists",
    )
    template_fields_renderers = {"conf": "py"}
    ui_color = "#ffefeb"
    operator_extra_links = [TriggerDagRunLink(is_published=False)]

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: Any = None,
        logical_date: str | datetime | ArgNotSet | None = NOTSET,
        run_after: str | datetime | ArgNotSet | None = NOTSET,
        reset_dag_run: bool = False,
        wait_for_completion: bool = False,
        poke_interval: float = 60,
        allowed_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        skip_when_already_exists: bool = False,
        fail_when_dag_is_paused: bool = False,
        deferrable: bool | None = None,
        note: str | None = None,
        openlineage_inject_parent_info: bool = True,
        execution_date: str | datetime | None = None,
        python_callable: Callable[[Any, DagRunOrder], DagRunOrder | None] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if execution_date is not None:
            dialect.note_removed_name("execution_date")
            logical_date = execution_date
        if python_callable is not None:
            dialect.note_removed_name("TriggerDagRunOperator(python_callable)")
        self.trigger_dag_id = trigger_dag_id
        self.trigger_run_id = trigger_run_id
        self.conf = conf
        self.logical_date = logical_date
        if not isinstance(run_after, str | datetime | ArgNotSet | None):
            raise TypeError(f"run_after of task {self.task_id!r} must be a datetime or a string, not {run_after!r}")
        self.run_after = run_after
        self.reset_dag_run = reset_dag_run
        self.wait_for_completion = wait_for_completion
        self.poke_interval = poke_interval
        self.allowed_states = [DagRunState(state) for state in allowed_states or ["success"]]
        self.failed_states = [DagRunState(state) for state in (["failed"] if failed_states is None else failed_states)]
        self.skip_when_already_exists = skip_when_already_exists
        self.fail_when_dag_is_paused = fail_when_dag_is_paused
        self.deferrable = deferrable_or_default(deferrable)
        self.note = note
        self.openlineage_inject_parent_info = openlineage_inject_parent_info
        self.python_callable = python_callable

    def execute(self, context: Context) -> Any:
        if self.python_callable is not None:
            given = self.python_callable(context, DagRunOrder(self.trigger_run_id, self.conf))
            if not given:
                self.log.info("python_callable returned no order, so nothing is triggered")
                return
            self.trigger_run_id, self.conf = given.run_id, given.payload
        self.conf = _checked_conf(self.conf)
        if self.openlineage_inject_parent_info and is_airflow_3(self):
            self.conf = safe_inject_openlineage_properties_into_dagrun_conf(self.conf, context.get("ti"))
        if engine.in_job():
            carry_out(self._order(context["ti"].dialect), self, context, fail_if_paused=self.fail_when_dag_is_paused)
        elif is_airflow_3(self):
            raise self._order_in_test(context)
        else:
            self._trigger_in_test(context)

    def _order(self, dag_dialect: int) -> DagRunTriggerException:
        logical_date = timezone.utcnow() if self._dated_now(dag_dialect) else self.logical_date
        return DagRunTriggerException(
            trigger_dag_id=self.trigger_dag_id,
            dag_run_id=str(self.trigger_run_id) if self.trigger_run_id else None,
            conf=self.conf,
            logical_date=_optional_instant(logical_date, "logical_date"),
            run_after=_optional_instant(self.run_after, "run_after"),
            reset_dag_run=self.reset_dag_run,
            skip_when_already_exists=self.skip_when_already_exists,
            wait_for_completion=self.wait_for_completion,
            allowed_states=self.allowed_states,
            failed_states=self.failed_states,
            poke_interval=self.poke_interval,
            deferrable=self.deferrable,
            note=self.note,
        )

    def _dated_now(self, dag_dialect: int) -> bool:
        if self.logical_date is None or (self.logical_date is NOTSET and self.run_after is not NOTSET):
            return bool(dialect.switch("manual_runs_get_a_logical_date", dag_dialect))
        return self.logical_date is NOTSET

    def _order_in_test(self, context: Context) -> DagRunTriggerException:
        """Airflow 3's `execute` only raises this, which is what its users' tests look at."""
        order = self._order(3)
        if self.fail_when_dag_is_paused and context["ti"].get_dag(self.trigger_dag_id).is_paused:
            raise DagIsPaused(self.trigger_dag_id)
        due = order.run_after or order.logical_date or timezone.utcnow()
        self.trigger_run_id = order.dag_run_id = order.dag_run_id or DagRun.generate_run_id(
            run_type=DagRunType.MANUAL, logical_date=order.logical_date, run_after=due
        )
        return order

    def _trigger_in_test(self, context: Context) -> None:
        """Airflow 2's `execute` calls `trigger_dag`, which its users' tests patch."""
        order = self._order(2)
        try:
            run = trigger_dag(
                dag_id=self.trigger_dag_id,
                run_id=order.dag_run_id or DagRunType.MANUAL.generate_run_id(order.logical_date),
                conf=self.conf,
                execution_date=order.logical_date,
                replace_microseconds=False,
            )
        except DagRunAlreadyExists as error:
            if self.skip_when_already_exists:
                raise AirflowSkipException(str(error)) from None
            raise
        ti = context.get("task_instance") or context["ti"]
        ti.xcom_push(key=XCOM_LOGICAL_DATE_ISO, value=run.logical_date and run.logical_date.isoformat())
        ti.xcom_push(key=XCOM_RUN_ID, value=run.run_id)
        if self.wait_for_completion and self.deferrable:
            from etesian.operators.external_triggers import DagStateTrigger

            states, dates = [*self.allowed_states, *self.failed_states], [run.logical_date or timezone.utcnow()]
            trigger = DagStateTrigger(self.trigger_dag_id, states, [run.run_id], dates, self.poke_interval)
            self.defer(trigger=trigger, method_name="execute_complete")
        while self.wait_for_completion and not _has_ended(self, run.run_id, run.state):
            time.sleep(self.poke_interval)
            run.refresh_from_db()

    def execute_complete(self, context: Context, event: Any) -> Any:
        """Runs after a deferred wait. The event is DagStateTrigger's: its path, and its arguments with the states."""
        _, found = event
        run_ids = found.get("run_ids") or []
        self.trigger_run_id = run_ids[0] if len(run_ids) == 1 else None
        for run_id in run_ids:
            _has_ended(self, run_id, found.get(run_id))

    def native_form(self) -> dict[str, Any] | None:
        if not (
            runs_as_shipped(self)
            and self.python_callable is None
            and not self.note
            and self.run_after is NOTSET
            and is_text(self.trigger_dag_id)
            and is_optional_text(self.trigger_run_id)
            and (self.conf is None or (type(self.conf) is dict and is_json(self.conf)))
            and type(self.wait_for_completion) is type(self.skip_when_already_exists) is bool
        ):
            return None
        form = {
            "kind": "trigger_run",
            "dag_id": self.trigger_dag_id,
            "run_id": self.trigger_run_id or None,
            "conf": json.dumps(self.conf or {}),
            "reset": bool(self.reset_dag_run),
            "skip_if_exists": self.skip_when_already_exists,
            "fail_if_paused": bool(self.fail_when_dag_is_paused),
            "wait": _wait_form(self) if self.wait_for_completion else None,
        }
        if self._dated_now(self.dag.dialect):
            return form
        logical_date = instant_template(self.logical_date)
        return None if logical_date is None and self.logical_date is not None else form | {"logical_date": logical_date}


def carry_out(order: DagRunTriggerException, task: Any, context: Context, fail_if_paused: bool = False) -> None:
    """Starts the run for `task`, and waits if the order says so."""
    ti = context["ti"]
    run = _trigger(order, ti.dialect, fail_if_paused)
    task.trigger_run_id = order.dag_run_id = run["run_id"]
    task.log.info("Triggered run %s of DAG %s", run["run_id"], order.trigger_dag_id)
    ti.xcom_push(key=XCOM_RUN_ID, value=run["run_id"])
    if run["logical_date"]:
        ti.xcom_push(key=XCOM_LOGICAL_DATE_ISO, value=as_instant(run["logical_date"], "logical_date").isoformat())
    if order.wait_for_completion:
        _wait(order, run["run_id"], task, context)


def _trigger(order: DagRunTriggerException, dag_dialect: int, fail_if_paused: bool) -> Any:
    try:
        return engine.request(
            "run.trigger",
            dag_id=order.trigger_dag_id,
            run_id=order.dag_run_id,
            logical_date=order.logical_date and write_instant(order.logical_date),
            run_after=order.run_after and write_instant(order.run_after),
            conf=json.dumps(order.conf or {}),
            reset=bool(order.reset_dag_run),
            fail_if_paused=bool(fail_if_paused),
            run_type="operator_triggered",
            **({"note": str(order.note)} if order.note else {}),
        )
    except engine.EngineError as error:
        if error.code == "dag_paused":
            raise DagIsPaused(order.trigger_dag_id) from None
        failure = (
            AirflowException if dialect.switch("failed_triggers_are_retried", dag_dialect) else AirflowFailException
        )
        exists = AirflowSkipException if order.skip_when_already_exists else failure
        by_code: dict[str, type[AirflowException]] = {"dag_not_found": DagNotFound, "run_exists": exists}
        raise by_code.get(error.code, AirflowException)(str(error)) from None


def _wait(order: DagRunTriggerException, run_id: str, task: Any, context: Context) -> None:
    finishes = engine_may_finish(task, context)
    # A retry policy is given the exception if that run fails, and only Python raises one.
    if (finishes or (order.deferrable and context.get("task") is task)) and not task.has_retry_policy:
        wait = _wait_form(order)
        if not finishes:
            event = ("DagStateTrigger", {"dag_id": order.trigger_dag_id, "run_ids": [run_id]})
            wait["deferral"] = {"method": "execute_complete", "event": trigger_values.dumps(event)}
        sensor = {"poke_interval": order.poke_interval, "timeout": None, "soft_fail": False, "never_fail": False}
        sensor["mode"] = wait.pop("mode")
        raise WaitInEngine({"kind": "run", "dag_id": order.trigger_dag_id, "run_id": run_id, **wait, "sensor": sensor})
    while True:
        for run in engine.request("run.find", dag_id=order.trigger_dag_id, run_ids=[run_id]):
            if _has_ended(order, run_id, run["state"]):
                return
        time.sleep(order.poke_interval)


def _has_ended(order: DagRunTriggerException | TriggerDagRunOperator, run_id: str, state: str | None) -> bool:
    """Raises if the state is one of `failed_states`."""
    if state in state_names(order.failed_states):
        raise AirflowException(f"run {run_id!r} of DAG {order.trigger_dag_id!r} is {state}")
    return state in state_names(order.allowed_states)


def _wait_form(order: DagRunTriggerException | TriggerDagRunOperator) -> dict[str, Any]:
    return {
        "allowed_states": state_names(order.allowed_states),
        "failed_states": state_names(order.failed_states),
        "mode": "deferred" if order.deferrable else "poke",
    }


def _optional_instant(given: object, name: str) -> datetime | None:
    return None if given is None or given is NOTSET else as_instant(given, name)


def _checked_conf(given: Any) -> Any:
    try:
        conf = json.loads(given) if given and isinstance(given, str) else given
        text = json.dumps(conf)
    except (TypeError, ValueError) as error:
        raise ValueError(f"conf must be JSON: {error}") from None
    if given and not isinstance(conf, dict):
        raise ValueError(f"conf must be a JSON object, not {text}")
    return conf
