"""Maps a subclass of each model to its table, and has SQLAlchemy take the model for that subclass."""

from __future__ import annotations

import uuid
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import inspection, orm
from sqlalchemy.orm.attributes import set_committed_value

from etesian import timezone
from etesian.orm import driver
from etesian.runtime import serialization, tables, views, xcom_backends
from etesian.runtime.changes import of_run_state, plain
from etesian.runtime.connection import Connection
from etesian.runtime.dag_model import DagModel, DagTag, XComModel
from etesian.runtime.dag_run import DagRun
from etesian.runtime.model import Model
from etesian.runtime.pool import Pool
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.variable import Variable
from etesian.runtime.xcom import XCom

bind = sa.create_engine("sqlite://", creator=driver.Connection, poolclass=sa.pool.NullPool)


class UtcDateTime(sa.types.TypeDecorator):  # type: ignore[type-arg]
    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        if value is None:
            return None
        if not isinstance(value, datetime):
            raise TypeError(f"a datetime is needed here, not {value!r}")
        if value.tzinfo is None:
            raise ValueError(f"the datetime {value} is naive: give it a time zone")
        return value.astimezone(timezone.utc)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return value and value.replace(tzinfo=value.tzinfo or timezone.utc)


class _Schedule(sa.types.TypeDecorator):  # type: ignore[type-arg]
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        return str(value) if isinstance(value, timedelta) else value

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return views.schedule_from(value)


class _Uuid(sa.types.TypeDecorator):  # type: ignore[type-arg]
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        return value and str(value)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return value and uuid.UUID(value)


class _Bytes(sa.types.TypeDecorator):  # type: ignore[type-arg]
    """Airflow 2 keeps an XCom's JSON as bytes, which is what a query for that column alone gives."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        if isinstance(value, bytes):
            return value.decode()
        return value if isinstance(value, str | None) else serialization.dumps(value)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return None if value is None else value.encode()


_TYPES = {"": sa.Text, "int": sa.Integer, "float": sa.Float, "bool": sa.Boolean, "date": UtcDateTime}
_TYPES |= {"json": sa.JSON, "schedule": _Schedule}
_registry = orm.registry()
_row_classes: dict[type, Any] = {}


def row_class(model: type) -> Any:
    # The row of any XCom class is an XCom, and so a BaseXCom too.
    return next(_row_classes[each] for each in (*model.__mro__, XCom) if each in _row_classes)


def is_row(instance: object) -> bool:
    return "_sa_class_manager" in vars(type(instance))


def _sql_table(table: tables.Table, *constraints: Any, **types: Any) -> sa.Table:
    primary = ("id",) if table.types.get("id") == "int" else table.key
    columns = []
    for name, kind in table.types.items():
        options: dict[str, Any] = {"autoincrement": False}
        if name == "id" and table.allows("insert"):
            options["default"] = lambda context: views.id_of(context.get_current_parameters()[table.key[0]] or "")
        columns.append(sa.Column(name, types.get(name, _TYPES[kind]), **options))
    return sa.Table(table.name, sa.MetaData(), *columns, sa.PrimaryKeyConstraint(*primary), *constraints)


def _map(model: Any, table: sa.Table, *mixins: type, **properties: Any) -> Any:
    properties = {column.name: column for column in table.c} | properties
    # Each name hides what the model has under it, such as a property.
    members = dict.fromkeys(properties) | {"__table__": table, "__tablename__": table.name, "__module__": __name__}
    row: Any = Model(model.__name__, (*mixins, model), members)
    _row_classes[model] = globals()[model.__name__ + "Row"] = row
    # Where pickle finds it.
    row.__qualname__ = model.__name__ + "Row"
    _registry.map_imperatively(row, table, properties=properties)
    return row


def _one(row: Any, **options: Any) -> Any:
    return orm.relationship(row, viewonly=True, uselist=False, **options)


def _of_dag(table: sa.Table) -> Any:
    return _one(_DagRow, primaryjoin=orm.foreign(table.c.dag_id) == _dags.c.dag_id)


def _in_run() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["dag_id", "run_id"], [_runs.c.dag_id, _runs.c.run_id])


class _RunMethods:
    """As in Airflow, a row's state and type are plain strings."""

    def set_state(self: Any, state: str) -> None:
        of_run_state(self.dag_id, self.run_id, plain(state))
        if state != self.state:
            self.state = state
            self.end_date = (self.end_date or timezone.utcnow()) if state in ("success", "failed") else None

    def refresh_from_db(self: Any, session: Any = None) -> None:
        _read_again(self)

    def __repr__(self: Any) -> str:
        return f"<DagRun {self.dag_id} @ {self.logical_date}: {self.run_id}, state:{plain(self.state)}>"


class _InstanceMethods:
    def take_state(self, state: str | None) -> None:
        set_committed_value(self, "state", plain(state))

    def refresh_from_db(self: Any, session: Any = None, **options: Any) -> None:
        _read_again(self)

    def __repr__(self: Any) -> str:
        return f"<TaskInstance: {self.dag_id}.{self.task_id} {self.run_id} [{plain(self.state)}]>"


class _ByIdentity:
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def _read_again(row: Any) -> None:
    if session := orm.object_session(row):
        session.refresh(row)
        return
    # A row whose session has been closed.
    with orm.Session(bind) as other:
        other.add(row)
        other.refresh(row)


_dags = _sql_table(tables.DAG)
_tags = _sql_table(tables.DAG_TAG, sa.ForeignKeyConstraint(["dag_id"], [_dags.c.dag_id]))
_runs = _sql_table(tables.DAG_RUN)
_instances = _sql_table(tables.TASK_INSTANCE, _in_run(), id=_Uuid)

_DagRow = _map(DagModel, _dags, tags=orm.relationship(_map(DagTag, _tags), backref="dag"))
_RunRow = _map(
    DagRun,
    _runs,
    _RunMethods,
    _state=orm.synonym("state"),
    dag_model=_of_dag(_runs),
    task_instances=orm.relationship(lambda: row_class(TaskInstance), viewonly=True),
)
# The run comes with the row, as in Airflow, so it is there after the session has been closed.
_InstanceRow = _map(
    TaskInstance,
    _instances,
    _InstanceMethods,
    dag_run=_one(_RunRow, lazy="joined", innerjoin=True),
    dag_model=_of_dag(_instances),
)
_XComRow = _map(XCom, _sql_table(tables.XCOM, _in_run(), value=_Bytes), dag_run=_one(_RunRow, lazy="joined"))
_map(XComModel, _sql_table(tables.XCOM, _in_run()), dag_run=_one(_RunRow, lazy="joined"))
_map(Variable, _sql_table(tables.VARIABLE), _val=orm.synonym("val"), value=orm.synonym("val"))
_map(
    Connection,
    _sql_table(tables.CONNECTION),
    _ByIdentity,
    _password=orm.synonym("password"),
    _extra=orm.synonym("extra"),
)
_map(Pool, _sql_table(tables.POOL))


def _take_defaults(row: Any, blank: Any) -> None:
    """SQLAlchemy makes a row without `__init__`, and the model's methods need what that sets."""
    for name, value in vars(blank).items():
        if name not in row._table.attributes:
            vars(row).setdefault(name, value)


def _read_xcom(row: Any, *_: object) -> None:
    if isinstance(text := vars(row).get("value"), bytes):
        set_committed_value(row, "value", xcom_backends.without_backend(text.decode()))


sa.event.listen(_RunRow, "load", lambda row, _: _take_defaults(row, DagRun()))
sa.event.listen(_InstanceRow, "load", lambda row, _: _take_defaults(row, TaskInstance(dag_run=DagRun())))
sa.event.listen(_XComRow, "load", _read_xcom)
sa.event.listen(_XComRow, "refresh", _read_xcom)
_registry.configure()


@inspection._inspects(Model)
def _mapper_of(model: type) -> Any:
    return row_class(model)._sa_class_manager.mapper


def as_new_row(instance: Any) -> Any:
    """Turns a Connection, a Variable or a Pool into a row that has yet to be stored. It stays the same object."""
    kind = row_class(type(instance))
    members = vars(instance)
    columns = {name: members.pop(name) for name in instance._table.types if name in members}
    instance.__class__ = kind
    kind._sa_class_manager.setup_instance(instance)
    for name, value in columns.items():
        if name != "id":
            setattr(instance, name, value)
    return instance
