"""The less used members of `dag_run`, and what those of `ti` have in common with them."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

from etesian.runtime.model import finds_in_session
from etesian.states import DagRunState, DagRunTriggeredByType, DagRunType
from etesian.utils.logging_mixin import LoggingMixin

if TYPE_CHECKING:
    from etesian.runtime.dag_run import DagRun
    from etesian.runtime.task_instance import TaskInstance


class derived:
    """A property that can be assigned to, as tests do with what is a plain column in Airflow."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        return self if owner is None else self._compute(owner)


class Dumpable(LoggingMixin):
    """In Airflow 3 both are pydantic models, which people turn into dicts."""

    _fields: ClassVar[tuple[str, ...]]

    def model_dump(
        self,
        *,
        mode: str = "python",
        include: Collection[str] | None = None,
        exclude: Collection[str] | None = None,
        exclude_none: bool = False,
    ) -> dict[str, Any]:
        names = [name for name in self._fields if (include is None or name in include) and name not in (exclude or ())]
        values = {name: value for name in names if (value := getattr(self, name, None)) is not None or not exclude_none}
        return json.loads(json.dumps(values, default=_as_json)) if mode == "json" else values

    def model_dump_json(self, *, indent: int | None = None, **which: Any) -> str:
        values = self.model_dump(mode="json", **which)
        return json.dumps(values, indent=indent, separators=None if indent else (",", ":"), ensure_ascii=False)

    def model_copy(self, *, update: dict[str, Any] | None = None) -> Any:
        import copy

        twin = copy.copy(self)
        vars(twin).update(update or {})
        return twin

    # Last, since they hide `dict` and `json` from the lines after them.
    dict = model_dump
    json = model_dump_json
    copy = model_copy


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if hasattr(value, "__dict__") and not hasattr(value, "hex"):
        return {name: member for name, member in vars(value).items() if not name.startswith("_")}
    return str(value)


class RunDetails(Dumpable):
    """A base of DagRun."""

    _log_config_logger_name = "airflow.models.dagrun"
    _logger_name = "DagRun"
    _fields = (
        *("dag_id", "run_id", "logical_date", "data_interval_start", "data_interval_end", "run_after", "start_date"),
        *("end_date", "clear_number", "run_type", "state", "conf", "triggering_user_name", "consumed_asset_events"),
        *("partition_key", "partition_date", "note", "team_name"),
    )

    # All DAGs belong to one team.
    team_name = None

    @derived
    def stats_tags(self: Any) -> dict[str, str]:
        return {"dag_id": self.dag_id, "run_type": DagRunType(self.run_type).value}

    @derived
    def updated_at(self: Any) -> Any:
        return self.end_date or self.start_date or self.queued_at

    @derived
    def triggered_by(self: Any) -> DagRunTriggeredByType | None:
        """None for a manual run, of which only the user is known."""
        by_type = {"scheduled": "timetable", "backfill": "backfill", "asset_triggered": "asset"}
        cause = by_type.get(DagRunType(self.run_type).value.replace("dataset", "asset"))
        return DagRunTriggeredByType(cause) if cause else None

    @classmethod
    def _get_partial_task_ids(cls: Any, dag: Any) -> list[str] | None:
        return dag.task_ids if getattr(dag, "partial", False) else None

    @classmethod
    @finds_in_session
    def fetch_task_instances(
        cls: Any,
        dag_id: str,
        run_id: str,
        task_ids: Collection[str] | None = None,
        state: str | Iterable[str | None] | None = None,
        session: Any = None,
    ) -> list[TaskInstance]:
        found = (ti for run in cls.find(dag_id, run_id) for ti in run.get_task_instances(state))
        return [ti for ti in found if task_ids is None or ti.task_id in task_ids]

    @classmethod
    @finds_in_session
    def fetch_task_instance(
        cls: Any, dag_id: str, dag_run_id: str, task_id: str, session: Any = None, map_index: int = -1
    ) -> TaskInstance | None:
        runs = cls.find(dag_id, dag_run_id)
        return runs[0].get_task_instance(task_id, map_index=map_index) if runs else None

    @classmethod
    def find_duplicate(
        cls: Any, dag_id: str, run_id: str, execution_date: datetime | None = None, session: Any = None
    ) -> DagRun | None:
        runs = cls.find(dag_id, run_id) or (execution_date and cls.find(dag_id, logical_date=execution_date))
        return runs[0] if runs else None

    @classmethod
    def get_run(cls: Any, session: Any, dag_id: str, execution_date: datetime) -> DagRun | None:
        return next((run for run in cls.find(dag_id, logical_date=execution_date) if not run.external_trigger), None)

    @classmethod
    def active_runs_of_dags(
        cls: Any, dag_ids: Iterable[str], only_running: bool = False, session: Any = None
    ) -> dict[str, int]:
        states = [DagRunState.RUNNING] if only_running else [DagRunState.RUNNING, DagRunState.QUEUED]
        counts = {dag_id: sum(len(cls.find(dag_id, state=state)) for state in states) for dag_id in dag_ids}
        return {dag_id: count for dag_id, count in counts.items() if count}
