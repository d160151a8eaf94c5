"""What suites written for Airflow 2.11 do, and what their tasks read."""

import logging
import os
import subprocess
from datetime import datetime, timedelta, timezone
from unittest import mock

import pytest
from airflow import DAG
from airflow.configuration import conf
from airflow.exceptions import AirflowException
from airflow.hooks.base import BaseHook
from airflow.models import Connection, DagRun, TaskInstance, Variable
from airflow.models.dagrun import DagRunType
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.operators.subdag import SubDagOperator
from airflow.utils.email import send_email
from airflow.utils.session import create_session

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
SEND = mock.Mock()


def test_the_airflow_command_prepares_the_home():
    assert subprocess.run(["airflow", "db", "migrate"], check=False).returncode == 0


def test_log_records_are_seen(caplog):
    logging.getLogger("team.loader").info("loaded 3 rows")
    assert "loaded 3 rows" in caplog.text


def test_mocks_with_a_spec_have_the_fields():
    run, ti = mock.MagicMock(spec=DagRun), mock.create_autospec(TaskInstance, instance=True)
    of_runs = ("conf", "dag_id", "run_id", "state", "start_date", "data_interval_start", "run_type", "execution_date")
    of_tasks = ("task_id", "dag_id", "run_id", "state", "try_number", "map_index", "max_tries", "pool", "dag_run")
    assert [name for name in of_runs if not hasattr(run, name)] == []
    assert [name for name in of_tasks if not hasattr(ti, name)] == []
    assert not hasattr(run, "nonsense")


def test_a_removed_argument_in_a_test_is_a_sign_of_airflow_2():
    seen = []

    def look(**context):
        seen.append((context["data_interval_start"], conf.get("scheduler", "catchup_by_default")))

    with DAG("signed", schedule="@daily", start_date=DAY - timedelta(days=9)) as dag:
        PythonOperator(task_id="t", python_callable=look, provide_context=True)
    dag.test(DAY, {"region": "east"})
    assert seen == [(DAY - timedelta(days=1), "True")]


def test_what_a_task_reads():
    seen = {}

    def look(ti, dag_run):
        seen.update(
            tags=(ti.stats_tags, dag_run.stats_tags),
            process=(ti.pid, ti.log.name),
            unset=(ti.next_method, ti.next_kwargs, ti.executor, ti.run_as_user, ti.rendered_map_index),
            flags=(ti.is_premature, ti.are_dependents_done()),
            other=str(TaskInstance.get_task_instance("reads", ti.run_id, "first", -1).state),
            fetched=[each.task_id for each in DagRun.fetch_task_instances("reads", ti.run_id, state="success")],
            active=DagRun.active_runs_of_dags(["reads", "absent"]),
            duplicate=DagRun.find_duplicate("reads", "other", DAY).run_id == ti.run_id,
        )

    with DAG("reads", schedule_interval=None, start_date=DAY) as dag:
        (
            EmptyOperator(task_id="first")
            >> PythonOperator(task_id="t", python_callable=look)
            >> EmptyOperator(task_id="z")
        )
    dag.test(DAY)
    assert seen == {
        "tags": ({"dag_id": "reads", "task_id": "t"}, {"dag_id": "reads", "run_type": "manual"}),
        "process": (os.getpid(), "airflow.task"),
        "unset": (None,) * 5,
        "flags": (False, False),
        "other": "success",
        "fetched": ["first"],
        "active": {"reads": 1},
        "duplicate": True,
    }


def test_an_instance_made_by_hand_takes_values():
    with DAG("assigned", schedule_interval=None, start_date=DAY):
        task = EmptyOperator(task_id="t", retries=1, retry_delay=timedelta(minutes=2))
    ti = TaskInstance(task, run_id="any", state="up_for_retry")
    ti.hostname, ti.duration, ti.start_date, ti.end_date = "worker-1", 3, DAY, DAY + timedelta(seconds=9)
    assert (ti.hostname, ti.duration) == ("worker-1", 3)
    ti.set_duration()
    assert (ti.duration, ti.next_retry_datetime()) == (9, DAY + timedelta(seconds=129))
    assert ti.ready_for_retry()


def test_an_alert_sent_by_a_task(monkeypatch):
    def alert(ti, task):
        ti.email_alert(ValueError("3 < 4"), task)

    with DAG("alerts", schedule_interval=None, start_date=DAY) as dag:
        PythonOperator(task_id="t", python_callable=alert, email="ann@example.test")
    monkeypatch.setenv("AIRFLOW__EMAIL__EMAIL_BACKEND", f"{__name__}.SEND")
    assert dag.test(DAY).state == "success"
    to, subject, body = SEND.call_args.args
    assert (to, subject.startswith("Airflow alert: <TaskInstance: alerts.t")) == ("ann@example.test", True)
    assert "3 &lt; 4" in body or "3 < 4" in body


def test_mocks_beneath_the_functions_that_tasks_call():
    with mock.patch.object(Connection, "get_connection_from_secrets", return_value=Connection("c", host="h")):
        assert BaseHook.get_connection("c").host == "h"
    with mock.patch.object(Variable, "get_variable_from_secrets", return_value="[1]"):
        assert Variable.get("v", deserialize_json=True) == [1]
    with mock.patch("airflow.utils.email.send_email_smtp") as smtp:
        send_email("ann@example.test", "subject", "body")
    smtp.assert_called_once()


def test_a_run_made_of_its_fields():
    run = DagRun(state=None, run_type=None)
    run.execution_date = DAY
    assert run.logical_date == DAY


def test_running_a_task_whatever_its_dependencies():
    with DAG(f"raw_{os.getpid()}", schedule_interval=None, start_date=DAY) as dag:
        EmptyOperator(task_id="first") >> (task := PythonOperator(task_id="t", python_callable=lambda ds: ds))
    run = dag.create_dagrun(state="running", execution_date=DAY, data_interval=(DAY, DAY), run_type=DagRunType.MANUAL)
    ti = TaskInstance(task, run_id=run.run_id)
    ti._run_raw_task()
    assert (ti.state, ti.xcom_pull("t")) == ("success", "2024-03-05")
    ti.clear_xcom_data()
    assert ti.xcom_pull("t") is None


def test_a_fixture_seeds_a_connection_with_a_dict_for_its_extra():
    with create_session() as session:
        session.query(Connection).filter(Connection.conn_id == "minio").delete()
        session.add(Connection(conn_id="minio", conn_type="aws", extra={"region_name": "us-east-1"}))
    assert BaseHook.get_connection("minio").extra_dejson == {"region_name": "us-east-1"}


def test_a_subdag_cannot_share_a_pool_of_one_slot():
    subprocess.run(["airflow", "pools", "set", "single", "1", ""], check=True)
    with DAG("parent.child", schedule_interval=None, start_date=DAY) as child:
        EmptyOperator(task_id="t", pool="single")
    with DAG("parent", schedule_interval=None, start_date=DAY), pytest.raises(AirflowException, match="slot"):
        SubDagOperator(task_id="child", subdag=child, pool="single")
    with DAG("parent", schedule_interval=None, start_date=DAY), mock.patch.object(SubDagOperator, "_validate_pool"):
        SubDagOperator(task_id="child", subdag=child, pool="single")
