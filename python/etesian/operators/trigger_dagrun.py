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
from etesian.exceptions import AirflowException, AirflowFailException, AirflowSkipException, DagNotFound
from etesian.operators.native import (
    WaitInEngine,
    engine_may_finish,
    is_json,
    is_optional_text,
    is_text,
    known_to_engine,
    runs_as_shipped,
)
from etesian.runtime import trigger_values
from etesian.states import DagRunState, state_names
from etesian.utils.instants import as_instant, instant_template
from etesian.utils.types import NOTSET, ArgNotSet

if TYPE_CHECKING:
    from etesian.runtime.context import Context

XCOM_RUN_ID = "trigger_run_id"
XCOM_LOGICAL_DATE_ISO = "trigger_logical_date_iso"


class DagIsPaused(AirflowException):
    pass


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

    # `openlineage_inject_parent_info` feeds a lineage service, and changes no result.
    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: Any = None,
        logical_date: str | datetime | ArgNotSet | None = NOTSET,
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
        self.reset_dag_run = reset_dag_run
        self.wait_for_completion = wait_for_completion
        self.poke_interval = poke_interval
        self.allowed_states = [DagRunState(state) for state in allowed_states or ["success"]]
        self.failed_states = [DagRunState(state) for state in (["failed"] if failed_states is None else failed_states)]
        self.skip_when_already_exists = skip_when_already_exists
        self.fail_when_dag_is_paused = fail_when_dag_is_paused
        self.deferrable = deferrable_or_default(deferrable)
        self.note = note
        self.python_callable = python_callable

    def execute(self, context: Context) -> Any:
        if self.python_callable is not None:
            order = self.python_callable(context, DagRunOrder(self.trigger_run_id, self.conf))
            if not order:
                self.log.info("python_callable returned no order, so nothing is triggered")
                return
            self.trigger_run_id, self.conf = order.run_id, order.payload
        run = self._trigger(context["ti"].dialect)
        self.trigger_run_id = run["run_id"]
        self.log.info("Triggered run %s of DAG %s", run["run_id"], self.trigger_dag_id)
        context["ti"].xcom_push(key=XCOM_RUN_ID, value=run["run_id"])
        if run["logical_date"]:
            logical_date = as_instant(run["logical_date"], "logical_date")
            context["ti"].xcom_push(key=XCOM_LOGICAL_DATE_ISO, value=logical_date.isoformat())
        if self.wait_for_completion:
            self._wait(context)

    def _trigger(self, dag_dialect: int) -> Any:
        logical_date = timezone.utcnow() if self._dated_now(dag_dialect) else self.logical_date
        try:
            return engine.request(
                "run.trigger",
                dag_id=self.trigger_dag_id,
                run_id=str(self.trigger_run_id) if self.trigger_run_id else None,
                logical_date=None if logical_date is None else as_instant(logical_date, "logical_date").isoformat(),
                conf=self._conf_text(),
                reset=bool(self.reset_dag_run),
                fail_if_paused=bool(self.fail_when_dag_is_paused),
                **({"note": str(self.note)} if self.note else {}),
            )
        except engine.EngineError as error:
            exists = AirflowSkipException if self.skip_when_already_exists else _failure(dag_dialect)
            by_code: dict[str, type[AirflowException]] = {
                "dag_not_found": DagNotFound,
                "dag_paused": DagIsPaused,
                "run_exists": exists,
            }
            raise by_code.get(error.code, AirflowException)(str(error)) from None

    def _dated_now(self, dag_dialect: int) -> bool:
        if self.logical_date is None:
            return bool(dialect.switch("manual_runs_get_a_logical_date", dag_dialect))
        return self.logical_date is NOTSET

    def _conf_text(self) -> str:
        try:
            conf = json.loads(self.conf) if self.conf and isinstance(self.conf, str) else self.conf or {}
            text = json.dumps(conf)
        except (TypeError, ValueError) as error:
            raise ValueError(f"conf must be JSON: {error}") from None
        if not isinstance(conf, dict):
            raise ValueError(f"conf must be a JSON object, not {text}")
        return text

    def _wait(self, context: Context) -> None:
        finishes = engine_may_finish(self, context)
        if finishes or (self.deferrable and context.get("task") is self):
            wait = self._wait_form()
            if not finishes:
                event = ("DagStateTrigger", {"dag_id": self.trigger_dag_id, "run_ids": [self.trigger_run_id]})
                wait["deferral"] = {"method": "execute_complete", "event": trigger_values.dumps(event)}
            sensor = {"poke_interval": self.poke_interval, "timeout": None, "soft_fail": False, "never_fail": False}
            sensor["mode"] = wait.pop("mode")
            run = {"dag_id": self.trigger_dag_id, "run_id": self.trigger_run_id}
            raise WaitInEngine({"kind": "run", **run, **wait, "sensor": sensor})
        while True:
            for run in engine.request("run.find", dag_id=self.trigger_dag_id, run_ids=[self.trigger_run_id]):
                if run["state"] in state_names(self.failed_states):
                    reason = f"run {run['run_id']!r} of DAG {self.trigger_dag_id!r} is {run['state']}"
                    raise AirflowException(reason)
                if run["state"] in state_names(self.allowed_states):
                    return
            time.sleep(self.poke_interval)

    def execute_complete(self, context: Context, event: Any) -> Any:
        """Runs after a deferred wait, if the run has reached an allowed state. Subclasses may override it."""

    def _wait_form(self) -> dict[str, Any]:
        return {
            "allowed_states": state_names(self.allowed_states),
            "failed_states": state_names(self.failed_states),
            "mode": "deferred" if self.deferrable else "poke",
        }

    def native_form(self) -> dict[str, Any] | None:
        if not (
            runs_as_shipped(self)
            and self.python_callable is None
            and not self.note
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
            "conf": self._conf_text(),
            "reset": bool(self.reset_dag_run),
            "skip_if_exists": self.skip_when_already_exists,
            "fail_if_paused": bool(self.fail_when_dag_is_paused),
            "wait": self._wait_form() if self.wait_for_completion else None,
        }
        if self._dated_now(self.dag.dialect):
            return form
        logical_date = instant_template(self.logical_date)
        return None if logical_date is None and self.logical_date is not None else form | {"logical_date": logical_date}


def _failure(dag_dialect: int) -> type[AirflowException]:
    """How the task fails when the run exists already."""
    return AirflowException if dialect.switch("failed_triggers_are_retried", dag_dialect) else AirflowFailException
