"""What the engine stores about a DAG. These methods need no SQLAlchemy."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from etesian.client import engine
from etesian.exceptions import AirflowException
from etesian.runtime import tables
from etesian.runtime.dag_run import DagRun
from etesian.runtime.model import Model, finds_in_session, is_session
from etesian.runtime.other_dags import get_last_dagrun
from etesian.runtime.records import read_instant


class DagTag(metaclass=Model):
    _table = tables.DAG_TAG

    def __init__(self, *, name: str | None = None, dag_id: str | None = None) -> None:
        self.name = name
        self.dag_id = dag_id

    def __repr__(self) -> str:
        return str(self.name)


class DagModel(metaclass=Model):
    _table = tables.DAG

    def __init__(self, *, dag_id: str = "", **columns: Any) -> None:
        if unknown := columns.keys() - tables.DAG.attributes:
            raise TypeError(f"DagModel has no column {min(unknown)!r}")
        self.dag_id = dag_id
        vars(self).update(columns)

    def __getattr__(self, name: str) -> Any:
        """The columns that it was not made with are read when one is first asked for."""
        if name.startswith("_") or name == "dag_id" or name not in tables.DAG.attributes:
            raise AttributeError(f"'DagModel' object has no attribute '{name}'")
        from etesian.runtime import views

        row = next(views.read("dag", one_of={"key": [self.dag_id]}), {})
        readers: dict[str, Any] = {"date": read_instant, "schedule": views.schedule_from}
        for column, kind in tables.DAG.types.items():
            vars(self).setdefault(column, readers[kind](row.get(column)) if kind in readers else row.get(column))
        vars(self).setdefault("tags", [DagTag(name=tag, dag_id=self.dag_id) for tag in row.get("tags", ())])
        return vars(self)[name]

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    @staticmethod
    @finds_in_session
    def get_dagmodel(dag_id: str, session: Any = None) -> DagModel | None:
        row = engine.request("dag.get", dag_id=dag_id)
        return DagModel(dag_id=dag_id, fileloc=row["file"], is_paused=bool(row["is_paused"])) if row else None

    get_current = get_dagmodel

    @staticmethod
    def get_paused_dag_ids(dag_ids: Iterable[str], session: Any = None) -> set[str]:
        found = (DagModel.get_dagmodel(dag_id, session) for dag_id in dag_ids)
        return {dag.dag_id for dag in found if dag and dag.is_paused}

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def next_dagrun_data_interval(self) -> tuple[Any, Any] | None:
        start, end = self.next_dagrun_data_interval_start, self.next_dagrun_data_interval_end
        return (start, end) if start else None

    def get_is_paused(self, session: Any = None) -> bool:
        return bool(self.is_paused)

    def get_is_active(self, session: Any = None) -> bool:
        return bool(self.is_active)

    def get_last_dagrun(self, *args: Any, **kwargs: Any) -> DagRun | None:
        return get_last_dagrun(self.dag_id, *args, **kwargs)

    def set_is_paused(self, is_paused: bool, including_subdags: bool = True, session: Any = None) -> None:
        """As in Airflow, the session is committed too."""
        from etesian.runtime import views
        from etesian.runtime.changes import write

        if not including_subdags and any(row.get("root_dag_id") == self.dag_id for row in views.read("dag")):
            raise AirflowException("including_subdags=False is not supported: a DAG's SubDAGs are paused with it")
        change = {"pause": {"dag_id": self.dag_id, "paused": bool(is_paused)}}
        write([change], [("dag", (self.dag_id,), {"is_paused": bool(is_paused)})], session)
        vars(self)["is_paused"] = bool(is_paused)
        if is_session(session):
            session.commit()


class XComModel(metaclass=Model):
    """Airflow 3's name for the rows of `xcom`. Its `value` is the stored JSON."""

    _table = tables.XCOM

    def __init__(self, **columns: Any) -> None:
        vars(self).update(columns)

    @classmethod
    def get_many(
        cls: Any,
        *,
        run_id: str,
        key: str | None = None,
        task_ids: str | Iterable[str] | None = None,
        dag_ids: str | Iterable[str] | None = None,
        map_indexes: int | Iterable[int] | None = None,
        include_prior_dates: bool = False,
        limit: int | None = None,
    ) -> Any:
        """A statement for a session, which gives the latest run's XComs first."""
        import sqlalchemy as sa

        if not run_id or key == "":
            raise ValueError("XComModel.get_many needs a run_id, and its key cannot be empty")
        run: Any = DagRun
        query = sa.select(cls).join(cls.dag_run).order_by(run.logical_date.desc(), cls.timestamp.desc())
        for name, wanted in {"key": key, "task_id": task_ids, "dag_id": dag_ids, "map_index": map_indexes}.items():
            if wanted is not None:
                query = query.where(getattr(cls, name).in_([wanted] if isinstance(wanted, str | int) else list(wanted)))
        if include_prior_dates:
            date = sa.func.coalesce(run.logical_date, run.run_after)
            asked = sa.select(date).where(run.run_id == run_id, run.dag_id == cls.dag_id).correlate(cls)
            query = query.where(date <= asked.scalar_subquery())
        else:
            query = query.where(cls.run_id == run_id)
        return query.limit(limit or None)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        from etesian.runtime import serialization

        return serialization.loads(json.dumps(result.value))
