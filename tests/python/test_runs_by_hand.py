"""Runs that a team's tests make with create_dagrun, ti.run and task.run."""

import os
from datetime import datetime, timedelta, timezone

import pytest

from etesian.authoring.dag import DAG
from etesian.authoring.errors import Unsupported
from etesian.client import engine
from etesian.exceptions import AirflowSkipException
from etesian.operators.bash import BashOperator
from etesian.operators.empty import EmptyOperator
from etesian.operators.python import BranchPythonOperator, PythonOperator
from etesian.runtime.connection import Connection
from etesian.runtime.dag_run import DagRun
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.xcom import XCom
from etesian.sensors.time import DateTimeSensor
from etesian.shims.db import initdb, merge_conn, resetdb
from etesian.taskflow.decorators import task

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
ONE_DAY = timedelta(days=1)


@pytest.fixture
def dag(folder):
    with DAG("by_hand", schedule_interval="@daily", start_date=DAY - 9 * ONE_DAY) as made:
        made.dialect = 2
        yield made
    resetdb()
    engine.stand_in = None


def new_run(dag, date=DAY, **options):
    return dag.create_dagrun(state="running", execution_date=date, data_interval=(date, date + ONE_DAY), **options)


def test_tasks_run_in_the_tests_process_and_pass_values(dag):
    seen = []
    first = BashOperator(task_id="first", bash_command="echo {{ ds }} {{ dag_run.conf.region }}")
    task(lambda text: seen.append((text, os.getpid())), task_id="second")(first.output)
    run = new_run(dag, conf={"region": "east"})
    for task_id in ("first", "second"):
        run.get_task_instance(task_id).run(ignore_ti_state=True)
    assert seen == [("2024-03-05 east", os.getpid())]
    assert [(ti.task_id, ti.state) for ti in run.get_task_instances()] == [("first", "success"), ("second", "success")]
    assert XCom.get_one(dag_id="by_hand", task_id="first", execution_date=DAY) == "2024-03-05 east"
    assert not [name for name in os.environ if name.startswith("AIRFLOW_CTX")]


def test_the_database_never_sees_the_run(dag):
    new_run(dag)
    assert [run.run_id for run in DagRun.find("by_hand")] == ["manual__2024-03-05T00:00:00+00:00"]
    dag.clear()
    assert DagRun.find("by_hand") == []


@pytest.mark.parametrize(("retries", "state", "event"), [(0, "failed", "failure"), (1, "up_for_retry", "retry")])
def test_a_failure_is_raised_after_its_callback(dag, retries, state, event):
    told = []
    callback = {f"on_{event}_callback": lambda context: told.append(type(context["exception"]))}
    PythonOperator(task_id="t", python_callable=lambda: 1 / 0, retries=retries, **callback)
    ti = new_run(dag).get_task_instance("t")
    with pytest.raises(ZeroDivisionError):
        ti.run()
    assert (ti.state, told) == (state, [ZeroDivisionError])


def test_skips_and_branches(dag):
    def skip():
        raise AirflowSkipException

    branch = BranchPythonOperator(task_id="branch", python_callable=lambda: "left")
    branch >> [PythonOperator(task_id="left", python_callable=skip), EmptyOperator(task_id="right")]
    run = new_run(dag)
    run.get_task_instance("branch").run()
    assert [ti.state for ti in run.get_task_instances()] == ["success", None, "skipped"]
    run.get_task_instance("left").run()
    assert run.get_task_instance("left").state == "skipped"


def test_unfinished_upstreams_are_refused_unless_ignored_and_their_values_can_be_seeded(dag):
    first = EmptyOperator(task_id="first")
    task(lambda value: value * 2, task_id="second")(first.output)
    run = new_run(dag)
    ti = run.get_task_instance("second")
    with pytest.raises(Unsupported, match="ignore_task_deps"):
        ti.run()
    run.get_task_instance("first").xcom_push("return_value", 4)
    ti.run(ignore_task_deps=True)
    assert ti.xcom_pull("second") == 8


def test_task_run_covers_the_schedule_and_does_not_repeat_a_success(dag):
    days = []
    operator = PythonOperator(task_id="t", python_callable=lambda ds, next_ds: days.append(ds))
    operator.run(start_date=DAY, end_date=DAY + ONE_DAY)
    operator.run(start_date=DAY, end_date=DAY)
    assert days == ["2024-03-05", "2024-03-06"]
    operator.run(start_date=DAY, end_date=DAY, ignore_ti_state=True)
    assert days[2:] == ["2024-03-05"]
    assert [ti.try_number for ti in operator.get_task_instances()] == [2, 1]
    assert dag.get_latest_execution_date() == DAY + ONE_DAY


def test_an_instance_made_from_a_date_and_a_sensor_that_does_its_own_waiting(dag):
    ti = TaskInstance(DateTimeSensor(task_id="t", target_time="{{ ts }}"), execution_date=DAY)
    ti.run()
    assert ti.state == "success"


def test_the_database_helpers(dag):
    initdb()
    for host in ("first", "second"):
        merge_conn(Connection("warehouse", conn_type="http", host=host, extra={"a": 1}))
    stored = Connection.get("warehouse")
    assert (stored.host, stored.extra_dejson) == ("first", {"a": 1})


def test_the_schedule_backwards_and_the_tree(dag):
    assert dag.previous_schedule(DAY) == DAY - ONE_DAY
    assert dag.get_run_dates(DAY, DAY + ONE_DAY) == [DAY, DAY + ONE_DAY]
    EmptyOperator(task_id="a") >> [EmptyOperator(task_id="c"), EmptyOperator(task_id="b")]
    assert dag.get_tree_view() == "".join(f"{indent}<Task(EmptyOperator): {name}>\n" for indent, name in TREE)


TREE = [("", "a"), ("    ", "b"), ("    ", "c")]
