"""A session that also takes the objects which were not read through one, such as the context's `dag_run`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.orm.attributes import set_committed_value

from etesian.client import engine
from etesian.orm import driver
from etesian.orm.fetching import date_text
from etesian.orm.mapping import as_new_row, bind, is_row, row_class
from etesian.orm.writes import Key, refuse
from etesian.runtime.changes import Change, Effect, plain
from etesian.runtime.dag_run import DagRun
from etesian.runtime.model import Model, followers
from etesian.runtime.rendered_fields import OwnRow, RenderedTaskInstanceFields
from etesian.runtime.scratch import scratch
from etesian.runtime.tables import DAG_TAG, XCOM
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.variable import Variable

__all__ = ["bind", "commit_what_is_left", "new_session", "row_class", "scoped"]

# What is compared to find what has been done to a run, a task instance or a DAG that is not a row. A change to most of
# these is refused. Start and end dates are missing, since the context's differ a little from the stored ones.
_WATCHED = (
    *("state", "note", "is_paused", "conf", "run_type", "logical_date", "data_interval_start", "data_interval_end"),
    *("try_number", "max_tries", "pool", "pool_slots", "queue", "priority_weight", "max_active_runs"),
)


def _is_plain(instance: object) -> bool:
    return isinstance(type(instance), Model) and not is_row(instance)


def _key(instance: Any) -> Key:
    return tuple(getattr(instance, column) for column in instance._table.key)


def _columns(instance: Any) -> dict[str, Any]:
    table = instance._table
    names = [name for name in table.types if name != "id"] if table.allows("insert") else _WATCHED
    values = {name: vars(instance)[name] for name in names if name in vars(instance) and name in table.types}
    return {name: plain(value) if isinstance(value, str) else value for name, value in values.items()}


def _was_read(instance: Any) -> bool:
    """Whether a Connection or a Pool came from the database, so that adding it changes its row."""
    return bool(vars(instance).get("id") or vars(instance).get("_was_read"))


class Session(orm.Session):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # By id, the plain objects whose changes this session stores, each with its columns as they were last seen.
        self._followed: dict[int, tuple[Any, dict[str, Any]]] = {}

    def query(self, *entities: Any, **kwargs: Any) -> Any:
        is_of_fields = len(entities) == 1 and entities[0] is RenderedTaskInstanceFields
        return OwnRow() if is_of_fields else super().query(*entities, **kwargs)

    def add(self, instance: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(instance, RenderedTaskInstanceFields):
            instance.store()
        elif not _is_plain(instance):
            super().add(instance, *args, **kwargs)
        elif instance._table.allows("insert") and not (_was_read(instance) and self._row_of(instance)):
            super().add(as_new_row(instance), *args, **kwargs)
        else:
            self.merge(instance)
            self._follow(instance)

    def add_all(self, instances: Iterable[Any]) -> None:
        for instance in instances:
            self.add(instance)

    def bulk_save_objects(self, objects: Iterable[Any], *args: Any, **kwargs: Any) -> None:
        self.add_all(objects)
        self.flush()

    def merge(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        if not _is_plain(instance):
            return super().merge(instance, *args, **kwargs)
        table = instance._table
        if table in (XCOM, DAG_TAG):
            refuse(f"adding a row to {table.name}")
        if _keep_by_hand(instance, is_stored=lambda: self._row_of(instance) is not None):
            return instance
        row = self._row_of(instance) if _was_read(instance) or not table.allows("insert") else None
        if row is None and table.allows("insert"):
            self.add(row := as_new_row(copy.copy(instance)))
            return row
        if row is None:
            refuse(f"adding a row to {table.name}")
        columns = _columns(instance)
        # The run may have moved on since the task was given its copy.
        if "state" in columns and columns["state"] == vars(instance).get("_state_as_read", ""):
            del columns["state"]
        _assign(row, columns)
        return row

    def delete(self, instance: Any) -> None:
        self._unfollow(id(instance))
        if (row := self._row_of(instance) if _is_plain(instance) else instance) is None:
            raise sa.exc.InvalidRequestError(f"{instance!r} is not stored")
        super().delete(row)

    def refresh(self, instance: Any, *args: Any, **kwargs: Any) -> None:
        if not _is_plain(instance):
            return super().refresh(instance, *args, **kwargs)
        if (row := self._row_of(instance)) is None:
            raise sa.exc.InvalidRequestError(f"{instance!r} is not stored")
        super().refresh(row)
        _take(
            instance,
            {
                name: getattr(row, name)
                for name in (*_columns(instance), "start_date", "end_date")
                if name in row._table.types
            },
        )
        return self._follow(instance)

    def expunge(self, instance: Any) -> None:
        self._unfollow(id(instance)) if _is_plain(instance) else super().expunge(instance)

    def expunge_all(self) -> None:
        """Closing calls it too."""
        self._unfollow(*self._followed)
        super().expunge_all()

    def rollback(self) -> None:
        self._unfollow(*self._followed)
        super().rollback()

    def flush(self, *args: Any, **kwargs: Any) -> None:
        self._take_up_followed()
        super().flush(*args, **kwargs)

    def take_changes(self, changes: list[Change], effects: Iterable[Effect]) -> None:
        """Keeps, until the commit, what a method such as `set_state` has done."""
        by_key: dict[tuple[str, Key], list[Any]] = {}
        known: list[Any] = [*self.identity_map.values(), *(instance for instance, _ in self._followed.values())]
        for instance in known:
            if not instance._table.allows("insert"):
                by_key.setdefault((instance._table.name, _key(instance)), []).append(instance)
        effects = list(effects)
        for table, key, columns in effects:
            for instance in by_key.get((table, key), ()):
                _take(instance, columns)
                if id(instance) in self._followed:
                    self._followed[id(instance)][1].update(columns)
        self.flush()
        writes = self._driver().writes
        writes.changes += changes
        for table, key, columns in effects:
            texts = {name: date_text(value) for name, value in columns.items() if isinstance(value, datetime)}
            writes.patch(table, key, columns | texts)

    def find_with(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """Calls a method that reads from the engine, and brings its answer in line with this transaction's writes."""
        writes = self._driver().writes
        filters_later = bool(writes) and method.__name__ in ("find", "get_task_instances") and arguments.get("state")
        answer = method(**{**arguments, "state": None} if filters_later else arguments)
        kept = []
        for instance in answer if isinstance(answer, list) else filter(None, [answer]):
            key = dict(zip(instance._table.key, _key(instance), strict=True))
            if (seen := writes.as_seen(instance._table, key)) is not None:
                _take(instance, {name: seen[name] for name in ("state", "note", "is_paused") if name in seen})
                kept.append(instance)
                self._follow(instance)
        if filters_later:
            states = [filters_later] if isinstance(filters_later, str) else list(filters_later)
            kept = [instance for instance in kept if instance.state in states]
        return kept if isinstance(answer, list) else next(iter(kept), None)

    def put_variable(
        self, key: str, text: str, description: str | None = None, keeps_description: bool = False
    ) -> None:
        row = self.query(Variable).filter_by(key=key).first() or as_new_row(Variable(key))
        row.val = text
        if not keeps_description:
            row.description = description
        self.add(row)
        self.flush()

    def has_writes(self) -> bool:
        self._take_up_followed()
        return bool(self.new or self.dirty or self.deleted or (self.in_transaction() and self._driver().writes))

    def _driver(self) -> driver.Connection:
        connection: Any = self.connection().connection.dbapi_connection
        return connection  # type: ignore[no-any-return]

    def _row_of(self, instance: Any) -> Any:
        return (
            self.query(type(instance)).filter_by(**dict(zip(instance._table.key, _key(instance), strict=True))).first()
        )

    def _follow(self, instance: Any) -> None:
        self._followed[id(instance)] = instance, _columns(instance)
        followers[id(instance)] = self

    def _unfollow(self, *ids: int) -> None:
        for each in ids:
            self._followed.pop(each, None)
            followers.pop(each, None)

    def _take_up_followed(self) -> None:
        for instance, before in list(self._followed.values()):
            changed = {name: value for name, value in _columns(instance).items() if (name, value) not in before.items()}
            before.update(changed)
            if changed and not _keep_by_hand(instance, lambda: True) and (row := self._row_of(instance)):
                _assign(row, changed)


def _assign(row: Any, columns: dict[str, Any]) -> None:
    for name, value in columns.items():
        if getattr(row, name) != value:
            setattr(row, name, value)


def _take(instance: Any, columns: dict[str, Any]) -> None:
    """Gives an object values that are not changes of the user's."""
    for name, value in columns.items():
        if is_row(instance):
            set_committed_value(instance, name, value)
        elif name == "state":
            instance.take_state(value)
        else:
            vars(instance)[name] = value


def _keep_by_hand(instance: Any, is_stored: Callable[[], bool]) -> bool:
    """Outside a job, a test's own runs and task instances are kept in its process, as `create_dagrun` keeps them."""
    if engine.in_job() or not isinstance(instance, DagRun | TaskInstance):
        return False
    is_by_hand = scratch.has(instance.dag_id, instance.run_id)
    if isinstance(instance, TaskInstance):
        # As in SQLAlchemy, a new run that was assigned to the instance is added with it.
        if not is_by_hand and instance.dag_run.run_after and not DagRun.find(instance.dag_id, instance.run_id):
            scratch.add_run(instance.dag_run)
            is_by_hand = True
        if is_by_hand:
            scratch.save(instance)
        return is_by_hand
    if is_by_hand:
        scratch.change("dag_run", {"dag_id": instance.dag_id, "run_id": instance.run_id}, _columns(instance))
    elif not is_stored():
        scratch.add_run(instance)
        return True
    return is_by_hand


sa.event.listen(Session, "before_commit", Session._take_up_followed)

# These options are Airflow's.
new_session = orm.sessionmaker(bind, class_=Session, autoflush=False, expire_on_commit=False)
scoped = orm.scoped_session(new_session)


def commit_what_is_left() -> None:
    """Airflow's own code shares the thread's session and commits it, so users' code can leave that out."""
    if scoped.registry.has() and (session := scoped()).is_active and session.has_writes():
        session.commit()


def _commit_before_lookup(method: str) -> None:
    if method.startswith(("variable.", "connection.")):
        commit_what_is_left()


engine.observers.append(_commit_before_lookup)
