"""The less used members of `ti`: some only Airflow 2 has, and some only Airflow 3."""

from __future__ import annotations

import json
import os
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from etesian import timezone
from etesian.client import engine
from etesian.config import settings
from etesian.exceptions import DagNotFound
from etesian.runtime.dag_run import DagRun
from etesian.runtime.model import finds_in_session
from etesian.runtime.records import read_instant
from etesian.runtime.run_details import Dumpable, derived
from etesian.states import State

if TYPE_CHECKING:
    from etesian.runtime.task_instance import TaskInstance


__all__ = ["InstanceDetails", "derived"]


class DagSummary(NamedTuple):
    """What `ti.get_dag` gives."""

    dag_id: str
    is_paused: bool
    bundle_name: str
    bundle_version: None
    relative_fileloc: str
    owners: str
    tags: list[str]
    next_dagrun: datetime | None


def _uuid(*parts: object) -> Any:
    import uuid

    return uuid.uuid5(uuid.NAMESPACE_URL, repr(parts))


class InstanceDetails(Dumpable):
    """A base of TaskInstance."""

    _log_config_logger_name = "airflow.task"
    _logger_name = ""
    _fields = (
        *("id", "task_id", "dag_id", "run_id", "try_number", "dag_version_id", "map_index", "hostname", "queue"),
        *("max_tries", "start_date", "end_date", "state", "is_mapped", "rendered_map_index"),
    )

    # Set once `map_index_template` has been rendered, after the task's work.
    rendered_map_index: str | None = None
    # No trace is sent, and no executor has an id of its own for a try.
    context_carrier = external_executor_id = None
    # When the next try is due, by the engine's reckoning.
    _not_before: datetime | None = None

    @derived
    def id(self: Any) -> Any:
        """A UUID for each try, which a deferral or a rescheduling does not change."""
        made = self.dag_run.queued_at
        return _uuid(self.dag_id, self.run_id, made and made.timestamp(), self.task_id, self.map_index, self.try_number)

    @derived
    def dag_version_id(self: Any) -> Any:
        return _uuid(self.dag_id, self.job.get("dag_version"))

    @derived
    def dag_model(self: Any) -> Any:
        from etesian.runtime.dag_model import DagModel

        return DagModel.get_dagmodel(self.dag_id)

    @derived
    def job_id(self: Any) -> int | None:
        """Airflow 2's number for the process of a try. This one is made from `id`, so it does not grow."""
        return int(self.id.int % 2**31) if self.job else None

    @derived
    def is_mapped(self: Any) -> bool:
        return self.map_index >= 0 or bool(self.task and self.task.expansion)

    @derived
    def custom_operator_name(self: Any) -> str | None:
        return getattr(self.task, "custom_operator_name", None)

    @derived
    def executor(self: Any) -> str | None:
        return getattr(self.task, "executor", None)

    @derived
    def run_as_user(self: Any) -> str | None:
        return getattr(self.task, "run_as_user", None)

    @derived
    def pid(self: Any) -> int | None:
        return os.getpid() if self.job else None

    @derived
    def unixname(self) -> str:
        import getpass

        return getpass.getuser()

    @derived
    def queued_dttm(self: Any) -> Any:
        """A task starts at the moment when it is given its slot."""
        return self.start_date

    @derived
    def updated_at(self: Any) -> Any:
        return self.end_date or self.start_date or self.dag_run.queued_at

    @derived
    def stats_tags(self: Any) -> dict[str, str]:
        return {"dag_id": self.dag_id, "task_id": self.task_id}

    @derived
    def next_method(self: Any) -> Any:
        """Where the try has gone on after a deferral."""
        return json.loads(self.job.get("resume") or "{}").get("method")

    @derived
    def next_kwargs(self: Any) -> Any:
        from etesian.runtime.trigger_values import loads

        resume = json.loads(self.job.get("resume") or "{}")
        event = {"event": loads(resume["event"])} if "event" in resume else {}
        return {**loads(resume["kwargs"]), **event} if "kwargs" in resume else None

    @classmethod
    def model_construct(cls: Any, *, task: Any, _ti_context_from_server: Any = None, **fields: Any) -> Any:
        """How a test for Airflow 3 makes an instance whose templates it can render."""
        server = _ti_context_from_server
        ti = cls(task, dag_run=server.dag_run) if server else cls(task, run_id=fields.get("run_id"))
        ti.job = {"reschedules": server.task_reschedule_count} if server else {}
        vars(ti).update(fields)
        return ti

    async def axcom_pull(self: Any, *args: Any, **kwargs: Any) -> Any:
        import asyncio

        return await asyncio.to_thread(self.xcom_pull, *args, **kwargs)

    async def axcom_push(self: Any, key: str, value: Any) -> None:
        import asyncio

        await asyncio.to_thread(self.xcom_push, key, value)

    def get_rendered_template_fields(self: Any, session: Any = None) -> None:
        """Gives `task` its rendered fields, which the task that is running has already."""
        if not self.job:
            self.task = self.task.prepare_for_execution()
            self.render_templates()

    def clear_xcom_data(self: Any, session: Any = None) -> None:
        from etesian.runtime.xcom import XCom

        XCom.clear(dag_id=self.dag_id, task_id=self.task_id, run_id=self.run_id, map_index=self.map_index)

    def _run_raw_task(self: Any, mark_success: bool = False, test_mode: bool = False, session: Any = None) -> None:
        """Private in Airflow 2, but the way in which many tests run a task whatever its dependencies."""
        self.run(ignore_all_deps=True, mark_success=mark_success, test_mode=test_mode)

    def email_alert(self: Any, exception: BaseException, task: Any) -> None:
        from etesian.runtime import alerts, redaction

        alerts.send(self.get_template_context(), task.email, redaction.redact(str(exception)))

    def next_retry_datetime(self: Any) -> datetime:
        return cast("datetime", self._not_before or self.end_date + self.task.retry_delay)

    def ready_for_retry(self: Any) -> bool:
        return bool(self.state == State.UP_FOR_RETRY and self.next_retry_datetime() < timezone.utcnow())

    @derived
    def is_premature(self: Any) -> bool:
        return self.state == State.UP_FOR_RETRY and not self.ready_for_retry()

    def set_duration(self) -> None:
        """`duration` follows the two dates, unless it has been assigned to."""
        vars(self).pop("duration", None)

    def are_dependents_done(self: Any, session: Any = None) -> bool:
        done = self.dag_run.get_task_instances([State.SUCCESS, State.SKIPPED])
        return sum(ti.task_id in self.task.downstream_task_ids for ti in done) == len(self.task.downstream_task_ids)

    def get_num_running_task_instances(self: Any, session: Any = None, same_dagrun: bool = False) -> int:
        run_ids = [self.run_id] if same_dagrun else None
        return int(self.get_ti_count(self.dag_id, task_ids=[self.task_id], run_ids=run_ids, states=["running"]))

    def get_relevant_upstream_map_indexes(
        self: Any, upstream: Any, ti_count: int | None = None, session: Any = None
    ) -> int | None:
        """Inside one mapped group an instance depends on that of its own index. None stands for all."""
        group = self.task.mapped_group
        return self.map_index if self.map_index >= 0 and group and group is upstream.mapped_group else None

    def overwrite_params_with_dag_run_conf(self, params: Any, dag_run: DagRun | None) -> None:
        params.update(dag_run.conf if dag_run else {})

    @staticmethod
    @finds_in_session
    def get_task_instance(
        dag_id: str, run_id: str, task_id: str, map_index: int, lock_for_update: bool = False, session: Any = None
    ) -> TaskInstance | None:
        return DagRun.fetch_task_instance(dag_id, run_id, task_id, map_index=map_index)

    @staticmethod
    def get_task_breadcrumbs(dag_id: str, run_id: str) -> list[dict[str, Any]]:
        """The run's tasks that have ended."""
        ended = [ti for ti in DagRun.fetch_task_instances(dag_id, run_id) if ti.state in State.finished]
        row = engine.request("dag.get", dag_id=dag_id)
        operators = dict(zip(row["task_ids"], row["operators"], strict=True)) if row else {}
        return [
            {
                "task_id": ti.task_id,
                "map_index": ti.map_index,
                "state": str(ti.state),
                "operator": operators.get(ti.task_id),
                "duration": ti.duration,
            }
            for ti in sorted(ended, key=lambda ti: (ti.task_id, ti.map_index))
        ]

    @staticmethod
    def get_dag(dag_id: str) -> DagSummary:
        if not (row := engine.request("dag.get", dag_id=dag_id)):
            raise DagNotFound(f"there is no DAG '{dag_id}'")
        file = row["file"].removeprefix(os.path.join(settings.text("core", "dags_folder") or os.sep, ""))
        owners, next_date = ", ".join(row["owners"]), read_instant(row["next_logical_date"])
        return DagSummary(dag_id, row["is_paused"], "dags-folder", None, file, owners, sorted(row["tags"]), next_date)
