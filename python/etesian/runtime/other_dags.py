"""Looking a DAG up by its id, and starting a run of it."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from etesian import timezone
from etesian.client import engine
from etesian.exceptions import AirflowException, DagNotFound, DagRunAlreadyExists
from etesian.runtime.dag_run import DagRun, find_runs
from etesian.runtime.model import finds_in_session
from etesian.runtime.records import write_instant


@finds_in_session
def get_last_dagrun(
    dag_id: str,
    session: Any = None,
    include_externally_triggered: bool = False,
    include_manually_triggered: bool = False,
) -> DagRun | None:
    any_kind = include_externally_triggered or include_manually_triggered
    return next((run for run in find_runs(dag_id) if any_kind or not run.external_trigger), None)


def trigger_dag(
    dag_id: str,
    run_id: str | None = None,
    conf: dict[str, Any] | str | None = None,
    execution_date: datetime | None = None,
    replace_microseconds: bool = True,
    *,
    logical_date: datetime | None = None,
    triggered_by: Any = None,
    session: Any = None,
) -> DagRun:
    """Only Airflow 3 has `triggered_by`, and there a run may lack a logical date."""
    date = logical_date or execution_date or (None if triggered_by else timezone.utcnow())
    if date and replace_microseconds:
        date = date.replace(microsecond=0)
    text = conf if isinstance(conf, str) else json.dumps(conf or {})
    try:
        row = engine.request(
            "run.trigger",
            dag_id=dag_id,
            run_id=run_id,
            logical_date=date and write_instant(date),
            conf=text,
            reset=False,
            fail_if_paused=False,
        )
    except engine.EngineError as error:
        if error.code == "run_exists":
            same = DagRun.find(dag_id, run_id=run_id) if run_id else []
            for run in same or DagRun.find(dag_id, logical_date=date):
                raise DagRunAlreadyExists(run) from None
        raise (DagNotFound if error.code == "dag_not_found" else AirflowException)(str(error)) from None
    return DagRun.from_row(row)


class Client:
    """Airflow's local client, which tasks use to start runs. It takes arguments that it has no use for."""

    def __init__(self, api_base_url: Any = None, auth: Any = None, session: Any = None) -> None:
        pass

    def trigger_dag(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        run = trigger_dag(*args, **kwargs)
        return {name: value for name, value in vars(run).items() if not name.startswith("_")} | {
            "dag_run_id": run.run_id
        }
