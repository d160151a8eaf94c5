"""SQLAlchemy sessions, with a real engine. tests/python/test_session_queries.py has what needs none."""

import json
import shutil
import textwrap
from pathlib import Path

from service_kit import daily, release, start, started, states, write_dag

CASE = Path(__file__).parent / "session_case"
IMPORTS = """
    from airflow import settings
    from airflow.models import Connection, DagModel, DagRun, Pool, TaskInstance, Variable, XCom, clear_task_instances
    from airflow.sdk import task
    from airflow.utils.session import create_session, provide_session
"""


def python(home, code):
    return home.run("python", "-c", textwrap.dedent(IMPORTS) + textwrap.dedent(code)).stdout.splitlines()


def test_a_session_answers_as_airflow_does(home):
    shutil.copytree(CASE / "dags", home.dags, dirs_exist_ok=True)
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "2"
    home.run("dags", "reserialize")
    print(home.run("python", CASE / "ask.py", home.out / "answers", timeout=300).stdout)
    assert json.loads((home.out / "answers").read_text()) == json.loads((CASE / "airflow-2.11.2.json").read_text())


def test_a_callback_clears_and_tasks_mark_under_the_service(home):
    body = """
    @provide_session
    def again_once(context, session=None):
        if context["ti"].try_number == 1:
            clear_task_instances(context["dag_run"].get_task_instances(session=session), session)

    @task(on_failure_callback=again_once)
    def flaky(ti=None, dag_run=None):
        assert ti.try_number == 2
        with create_session() as session:
            dag_run.note = "second time"
            session.merge(dag_run)
        dag_run.get_task_instance("spared").set_state("skipped")

    @task(trigger_rule="none_failed")
    def give_up(dag_run=None):
        dag_run.set_state("failed")
        # There is no commit.
        settings.Session().add(Variable(key="left", val=dag_run.note))

    step("first") >> flaky() >> step("spared") >> give_up() >> step("never")
    """
    write_dag(home, "d", daily(1), IMPORTS + body)
    start(home, "d")
    home.until(lambda: home.states("d")["give_up"] == "success" if home.runs("d") else False, timeout=120)
    assert states(home.runs("d")) == ["failed"]
    assert (home.states("d")["spared"], home.states("d")["never"] or None) == ("skipped", None)
    assert home.lines("started") == ["first", "first"]
    assert home.run("variables", "get", "left").stdout.strip() == "second time"


def test_a_task_of_a_test_run_marks_and_a_trigger_reads(home):
    home.write(
        "asking.py",
        """
        from airflow.models import TaskInstance
        from airflow.triggers.base import BaseTrigger, TriggerEvent
        from airflow.utils.session import create_session

        class Asking(BaseTrigger):
            def serialize(self):
                return "asking.Asking", {}

            async def run(self):
                with create_session() as session:
                    yield TriggerEvent(session.query(TaskInstance).filter_by(task_id="ask").one().state)
        """,
    )
    body = """
    from airflow.sdk import BaseOperator
    from asking import Asking

    class Ask(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Asking(), method_name="spare")

        def spare(self, context, event):
            note("seen", event)
            context["dag_run"].get_task_instance("spared").set_state("skipped")

    Ask(task_id="ask") >> step("spared")
    """
    write_dag(home, "d", body=body)
    home.run("dags", "test", "d", timeout=180)
    assert (home.lines("seen"), home.states("d")) == (["deferred"], {"ask": "success", "spared": "skipped"})


def test_a_commit_that_is_refused_stores_nothing(home):
    write_dag(home, "d", daily(2), 'step("work", hold=True)')
    start(home, "d")
    started(home, 2)
    code = """
        from airflow.exceptions import AirflowException
        try:
            with create_session() as session:
                session.add_all([Variable(key="done", val="yes"), Pool(pool="db", slots=1)])
                session.query(XCom).delete()
                session.query(TaskInstance).delete()
                session.query(DagRun).delete()
        except AirflowException as error:
            print(error)
        print(Variable.get("done", None), Pool.get_pools(), len(DagRun.find("d")), Pool.get_default_pool().open_slots())
    """
    refusal, after = python(home, code)
    assert "is still going on" in refusal
    assert after == "None [default_pool] 2 126"
    release(home)
    home.finished_runs("d", 2)
    home.run("dags", "pause", "d")
    assert python(home, code) == ["yes [db, default_pool] 0 128"]


def test_an_import_reads_and_writes_and_check_changes_nothing(home):
    body = """
    Pool.create_or_update_pool("made", 3, "by an import", False)
    with create_session() as session:
        for conn in session.query(Connection).filter(Connection.conn_id.like("shop_%")):
            step(conn.conn_id, pool="made")
    """
    home.run("connections", "add", "shop_a", "--conn-uri", "http://a")
    write_dag(home, "d", daily(1), IMPORTS + body)
    home.run("check", status=None)
    assert [pool["pool"] for pool in home.rows("pools", "list")] == ["default_pool"]
    start(home, "d")
    assert states(home.finished_runs("d")) == ["success"]
    assert home.lines("started") == ["shop_a"]


def test_a_history_of_many_pages_is_read_whole(home):
    body = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    for number in range(1100):
        EmptyOperator(task_id=f"t{number:04}")
    """
    write_dag(home, "d", "schedule=None", body)
    home.run("dags", "reserialize")
    for run_id in "abcd":
        home.run("dags", "trigger", "d", "-r", run_id)
    code = """
        with create_session() as session:
            ids = session.query(TaskInstance.run_id, TaskInstance.task_id)
            print(ids.distinct().count(), ids.filter_by(dag_id="d", run_id="b").count())
            print(*(run_id for run_id, _ in ids.filter_by(task_id="t0899")))
    """
    assert python(home, code) == ["4400 1100", "a b c d"]


def test_a_worker_has_a_session_and_masks_what_it_reads(home, cluster):
    body = """
    @task
    def ask(ti=None):
        ti.xcom_push("rows", 7)
        with create_session() as session:
            print("it has", session.query(Connection.password).scalar(), session.query(Variable).one().val)
            note("seen", [(x.value, x.dag_run.id) for x in session.query(XCom)])
            note("seen", session.query(TaskInstance.state).filter(TaskInstance.id == ti.id).scalar())
            session.query(DagModel).one().is_paused = True

    ask()
    """
    write_dag(home, "d", daily(1), IMPORTS + body)
    cluster.use_celery()
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter2-hunter2@db")
    home.run("variables", "set", "api_token", "open-sesame-now")
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")
    cluster.worker("w")
    home.until(lambda: home.lines("seen") and home.states("d")["ask"] == "success", timeout=180)
    assert home.lines("seen") == ["[(7, 1)]", "running"]
    assert "it has *** ***" in home.run("tasks", "logs", "d", "ask", home.runs("d")[0]["run_id"]).stdout
    assert str(home.rows("dags", "list")[0]["is_paused"]) == "True"


def test_a_session_sees_and_deletes_runs_made_by_hand(home):
    code = """
        from unittest.mock import MagicMock
        import pendulum
        from airflow.sdk import DAG

        with DAG("d", schedule=None) as dag:
            task(lambda: 5, task_id="five")()
        dag.create_dagrun(run_id="r", logical_date=pendulum.now()).get_task_instance("five").run()
        with create_session() as session:
            print([(ti.task_id, ti.state, ti.dag_run.run_id) for ti in session.query(TaskInstance)])
            print(session.query(XCom).one().value, session.query(DagRun).delete())
        print(DagRun.find("d"), hasattr(MagicMock(spec=DagRun), "run_id"))
    """
    assert python(home, code)[-3:] == ["[('five', 'success', 'r')]", "5 1", "[] True"]


def test_sqlalchemy_is_imported_only_when_used_and_its_absence_is_told(home):
    code = """
        import sys
        passes_it_on = provide_session(lambda session=None: DagRun.find("d", session=session))
        print("sqlalchemy" in sys.modules)
        sys.modules["sqlalchemy"] = None
        print(passes_it_on())
        for use in provide_session(lambda session: session.query(DagRun)), lambda: DagRun.dag_id:
            try:
                use()
            except Exception as error:
                print(error)
    """
    remedy = "needs SQLAlchemy, which is not installed: pip install sqlalchemy"
    assert python(home, code) == ["False", "[]", f"session.query {remedy}", f"DagRun.dag_id {remedy}"]
