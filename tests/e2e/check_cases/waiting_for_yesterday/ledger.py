from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.dummy_operator import DummyOperator
from airflow.operators.python_operator import BranchPythonOperator
from airflow.sensors.external_task_sensor import ExternalTaskSensor

START = datetime(2019, 12, 1)
DAY = timedelta(days=1)


def make(dag_id, start=START, **more):
    return DAG(dag_id, default_args={"start_date": start}, schedule_interval=DAY, **more)


def yesterday(dag, **more):
    return ExternalTaskSensor(
        task_id="yesterday", external_dag_id=dag.dag_id, external_task_id="close", execution_delta=DAY, **more
    )


with make("ledger") as ledger:
    yesterday(ledger) >> DummyOperator(task_id="close")

with make("ledger_without_catchup", catchup=False) as without_catchup:
    yesterday(without_catchup) >> DummyOperator(task_id="close")

with make("older_than_its_source", start=START - 3 * DAY) as older:
    ExternalTaskSensor(task_id="wait", external_dag_id="ledger", external_task_id="close")

with make("ok_branch", user_defined_macros={"is_first": lambda date: date.date() == START.date()}) as branching:
    choose = BranchPythonOperator(
        task_id="choose",
        python_callable=lambda first: "nothing" if first == "True" else "yesterday",
        op_args=["{{ is_first(execution_date) }}"],
    )
    close = DummyOperator(task_id="close", trigger_rule="none_failed")
    choose >> [yesterday(branching), DummyOperator(task_id="nothing")] >> close

with make("ok_late_sensor", start=START - 3 * DAY) as late:
    ExternalTaskSensor(task_id="wait", external_dag_id="ledger", external_task_id="close", start_date=START)

with make("ok_built_in", wait_for_previous_run=True) as built_in:
    DummyOperator(task_id="close")
