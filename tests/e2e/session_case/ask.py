"""Runs the DAGs beside it, and writes what a session then answers, as JSON, to the file that it is given.

airflow-2.11.2.json is what Airflow answered, on SQLite with no Fernet key. To record it again, copy `dags` into a new
AIRFLOW_HOME, and run `airflow db migrate`, `airflow dags reserialize` and `python ask.py airflow-2.11.2.json`.
"""

import contextlib
import json
import sys
from datetime import datetime, timezone
from pathlib import Path

from airflow import settings
from airflow.api.common.mark_tasks import set_state
from airflow.hooks.base import BaseHook
from airflow.models import Connection, DagBag, DagModel, DagRun, DagTag, Pool, Variable, XCom, clear_task_instances
from airflow.models import TaskInstance as TI
from airflow.utils.session import create_session, provide_session
from airflow.utils.state import DagRunState, State
from sqlalchemy import and_, case, delete, exists, func, not_, or_, select, text, update
from sqlalchemy.orm import Session, aliased, joinedload, load_only

# Airflow's notes refer to its table of users, which its commands import and a script does not.
with contextlib.suppress(ImportError):
    import airflow.providers.fab.auth_manager.models  # noqa: F401

DAY = {day: datetime(2024, 1, day, tzinfo=timezone.utc) for day in range(1, 5)}
DAGS = DagBag(settings.DAGS_FOLDER, include_examples=False).dags
ANSWERS = {}


def plain(value):
    if isinstance(value, str | bytes | datetime):
        return value.isoformat() if isinstance(value, datetime) else str(getattr(value, "value", value))
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if hasattr(value, "__iter__"):
        return [plain(each) for each in value]
    return value if isinstance(value, int | float | None) else str(value)


def ask(question, name=None):
    """Each question has a session of its own."""
    try:
        with create_session() as session:
            answer = plain(question(session))
    except Exception as error:
        answer = type(error).__name__
        print(name or question.__name__, repr(error))
    ANSWERS[name or question.__name__] = answer


def runs(s):
    return s.query(DagRun).filter(DagRun.dag_id == "shop").order_by(DagRun.execution_date)


def of_day(s, day):
    in_run = (TI.dag_id == "shop", DagRun.execution_date == DAY[day])
    return s.query(TI).join(TI.dag_run).filter(*in_run).order_by(TI.task_id, TI.map_index)


def states(day):
    """Of a run and its tasks, as they are stored."""
    with create_session() as s:
        run = runs(s).filter(DagRun.execution_date == DAY[day]).one()
        return [run.state, run.clear_number, [ti.state for ti in of_day(s, day)]]


for day in 1, 2, 3:
    DAGS["shop"].test(DAY[day], run_conf={"day": day})
DAGS["stock_take"].test(DAY[1])

earlier = aliased(DagRun)
READS = {
    "is_session": lambda s: [isinstance(s, Session), s is settings.Session()],
    "classes": lambda s: [
        isinstance(s.query(model).first(), model) for model in (DagRun, TI, XCom, DagModel, DagTag, Pool)
    ],
    "runs": lambda s: [
        (r.run_id, r.state, r.run_type, r.execution_date, r.logical_date, r.conf, r.external_trigger, r.note)
        for r in runs(s)
    ],
    "counts": lambda s: [s.query(model).count() for model in (DagRun, TI, XCom, DagModel, DagTag, Pool)],
    "latest_by_id": lambda s: s.query(DagRun.dag_id).order_by(DagRun.id.desc()).limit(2).all(),
    "get": lambda s: [s.get(DagRun, runs(s).first().id).run_id, s.get(DagModel, "shop").dag_id, s.get(DagModel, "x")],
    "enum": lambda s: [r.run_id for r in runs(s).filter(DagRun.state == DagRunState.FAILED)],
    "private_state": lambda s: (
        runs(s).filter(DagRun._state == "success").filter(DagRun.dag_id.notlike("%_az%")).count()
    ),
    "dates": lambda s: [
        runs(s).filter(test).count()
        for test in (
            DagRun.execution_date > DAY[1],
            DagRun.execution_date <= DAY[1],
            DagRun.execution_date.between(DAY[2], DAY[3]),
            DagRun.execution_date.in_([DAY[1], DAY[3]]),
            DagRun.execution_date != DAY[2],
            DagRun.end_date > DAY[4],
            DagRun.external_trigger.is_(False),
        )
    ],
    "naive_date": lambda s: runs(s).filter(DagRun.execution_date > datetime(2024, 1, 1)).count(),
    "or": lambda s: s.query(DagRun).filter(or_(DagRun.dag_id == "stock_take", DagRun.state == "failed")).count(),
    "nothing": lambda s: [s.query(DagRun).filter(DagRun.dag_id.in_([])).all(), runs(s).filter_by(run_id="x").first()],
    "not_one": lambda s: runs(s).one(),
    "group": lambda s: s.execute(
        select(DagRun.dag_id, func.max(DagRun.execution_date), func.count()).group_by(DagRun.dag_id).order_by("dag_id")
    ).all(),
    "case": lambda s: s.scalar(select(func.sum(case((TI.state == "success", 1), else_=0))).where(TI.dag_id == "shop")),
    "self_join": lambda s: (
        s.query(DagRun.run_id, earlier.run_id)
        .outerjoin(earlier, and_(earlier.dag_id == DagRun.dag_id, earlier.execution_date < DagRun.execution_date))
        .filter(DagRun.dag_id == "shop")
        .order_by(DagRun.run_id, earlier.run_id)
        .all()
    ),
    "instances": lambda s: [
        (ti.task_id, ti.map_index, ti.state, ti.max_tries, ti.pool, ti.pool_slots, ti.queue, ti.priority_weight)
        for ti in of_day(s, 2)
    ],
    "operators": lambda s: s.query(TI.operator).distinct().order_by(TI.operator).all(),
    "instance_date": lambda s: (
        s.query(TI).filter(TI.execution_date == DAY[2], TI.state.in_(State.failed_states)).count()
    ),
    "join": lambda s: s.query(TI.task_id, DagRun.run_id).join(DagRun).filter(TI.state == State.FAILED).all(),
    "has": lambda s: s.query(TI).filter(TI.dag_run.has(DagRun.state == "failed")).count(),
    "any": lambda s: [r.run_id for r in runs(s).filter(not_(DagRun.task_instances.any(TI.state == "failed")))],
    "exists": lambda s: s.query(exists().where(DagRun.dag_id == "shop", DagRun.state == "running")).scalar(),
    "relationships": lambda s: [
        (ti := of_day(s, 1).first()).dag_run.conf,
        ti.dag_model.dag_id,
        len(ti.dag_run.task_instances),
        ti.execution_date,
        ti.key[:3],
    ],
    "loader_options": lambda s: [
        len(runs(s).options(joinedload(DagRun.task_instances)).first().task_instances),
        runs(s).options(load_only(DagRun.run_id)).first().state,
    ],
    "methods": lambda s: [
        sorted(ti.task_id for ti in runs(s)[1].get_task_instances(state=State.failed_states)),
        runs(s)[1].get_task_instance("load").state,
        of_day(s, 1).first().xcom_pull("extract", key="rows"),
    ],
    "find_all": lambda s: [r.dag_id for r in DagRun.find(state="failed")],
    "xcoms": lambda s: [
        (x.task_id, x.map_index, x.key, x.value, x.dag_run.run_id)
        for x in s.query(XCom).filter(XCom.execution_date == DAY[3]).order_by(XCom.task_id, XCom.map_index, XCom.key)
    ],
    "xcom_column": lambda s: s.query(XCom.value).filter(XCom.key == "rows").order_by(XCom.timestamp.desc()).first(),
    "dags": lambda s: [
        (d.dag_id, d.is_active, d.is_subdag, d.description, d.schedule_interval, sorted(d.owners.split(", ")))
        for d in s.query(DagModel).order_by(DagModel.dag_id)
    ],
    "tags": lambda s: [
        (d.dag_id, sorted(tag.name for tag in d.tags), Path(d.fileloc).name)
        for d in s.query(DagModel).filter(DagModel.dag_id.like("s%"), DagModel.tags.any(DagTag.name.in_(["sales"])))
    ],
    "text": lambda s: s.execute(
        text(
            "SELECT t.task_id, r.execution_date FROM task_instance t JOIN dag_run r ON r.dag_id = t.dag_id"
            " AND r.run_id = t.run_id WHERE t.dag_id = :dag AND t.state = 'failed' AND r.execution_date > '2024-01-02'"
        ),
        {"dag": "shop"},
    ).all(),
    "text_tables": lambda s: s.execute(text("select pool, slots from slot_pool")).all(),
    "default_pool": lambda s: [Pool.get_default_pool().slots, s.query(Pool).one().open_slots()],
}
for name, question in READS.items():
    ask(question, name)


@ask
def adding(s):
    conn = Connection()
    conn.conn_id, conn.conn_type, conn.host, conn.port = "db", "postgres", "h", 5432
    conn.set_password("first-secret")
    s.add_all(
        [conn, Variable(key="a", val="1"), Variable(key="b", val="2"), Pool(pool="p", slots=2, include_deferred=False)]
    )
    before = s.query(Variable).count()
    s.flush()
    return [before, s.query(Variable).count(), s.query(Connection).filter_by(conn_id="db").one() is conn, conn in s]


@ask
def added(s):
    return [BaseHook.get_connection("db").get_uri(), Variable.get("a"), Pool.get_pool("p").slots]


@ask
def adding_twice(s):
    s.add(Connection(conn_id="db", conn_type="http"))


@ask
def changing(s):
    s.query(Connection).filter(Connection.conn_id == "db").one().extra = '{"k": 1}'
    s.query(Variable).filter(Variable.key == "a").one().set_val("one")
    s.execute(update(Pool).where(Pool.pool == "p").values(slots=Pool.slots + 5))
    return s.query(Pool.slots).filter(Pool.pool == "p").scalar()


@ask
def changing_what_a_hook_gave(s):
    conn = BaseHook.get_connection("db")
    conn.password = "second-secret"
    s.add(conn)


@ask
def changed(s):
    conn = s.query(Connection).filter(Connection.conn_id == "db").one()
    return [
        conn.password,
        conn.extra_dejson,
        conn.host,
        [(v.key, v.val) for v in s.query(Variable).order_by(Variable.key)],
    ]


@ask
def rolling_back(s):
    deleted = s.query(Variable).delete()
    seen = s.query(Variable).count()
    s.rollback()
    return [deleted, seen, s.query(Variable).count()]


@ask
def failing(s):
    s.execute(delete(Variable))
    raise KeyError


@ask
def deleting(s):
    s.delete(s.query(Variable).filter_by(key="a").one())
    s.delete(s.query(Pool).filter_by(pool="p").one())
    s.execute(text("DELETE FROM connection WHERE conn_id = 'db'"))
    s.commit()
    return [s.query(Variable.key).all(), s.query(Pool.pool).all(), s.query(Connection).filter_by(conn_id="db").count()]


@ask
def lookup_after_flush(s):
    s.add(Variable(key="c", val="3"))
    s.flush()
    return Variable.get("c", None)


@ask
def variable_methods_in_a_session(s):
    Variable.set("d", "4", session=s)
    Variable.delete("b", session=s)
    seen = s.query(Variable.key).order_by(Variable.key).all()
    s.rollback()
    return [seen, s.query(Variable.key).order_by(Variable.key).all()]


@ask
def pausing(s):
    DagModel.get_dagmodel("shop").set_is_paused(False)
    s.query(DagModel).filter(DagModel.dag_id == "stock_take").update({"is_paused": False})
    s.get(DagModel, "shop").is_paused = True
    s.commit()
    return s.query(DagModel.dag_id, DagModel.is_paused).order_by(DagModel.dag_id).all()


@ask
def noting(s):
    runs(s).first().note = "checked"
    of_day(s, 1).first().note = "by hand"
    s.commit()
    s.expire_all()
    return [runs(s).first().note, of_day(s, 1).first().note]


@ask
def marking_a_task(s):
    of_day(s, 2).filter(TI.task_id == "load").one().set_state(State.SUCCESS, s)
    s.flush()
    seen = s.query(TI).filter(TI.state == "failed").count()
    s.commit()
    return [seen, states(2)]


@ask
def marking_what_was_found(s):
    run = DagRun.find("shop", execution_date=DAY[2], session=s)[0]
    run.get_task_instance("done", session=s).state = State.SKIPPED
    run.set_state(DagRunState.SUCCESS)
    s.commit()
    return states(2)


@ask
def marking_downstream(s):
    run_id = runs(s).first().run_id
    tasks = [DAGS["shop"].get_task("load")]
    changed = set_state(tasks=tasks, run_id=run_id, downstream=True, state=State.FAILED, commit=True)
    return [len(changed), states(1)]


@provide_session
def clear(day, task_id, session=None):
    clear_task_instances(of_day(session, day).filter(TI.task_id == task_id).all(), session)
    return of_day(session, day).filter(TI.state.is_(None)).count()


@ask
def clearing(s):
    return [clear(3, "square"), states(3)]


@ask
def clearing_a_dag(s):
    return [DAGS["shop"].clear(end_date=DAY[2], only_failed=True), states(1), states(2)]


@ask
def deleting_runs(s):
    s.delete(runs(s).first())
    s.commit()
    count = s.query(DagRun).filter(DagRun.dag_id == "shop", DagRun.execution_date < DAY[3]).delete()
    return [count, s.query(DagRun).count(), s.query(TI).count(), s.query(XCom).count()]


Path(sys.argv[1]).write_text(
    "{\n" + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in ANSWERS.items()) + "\n}\n"
)
