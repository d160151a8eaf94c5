"""TriggerDagRun when the run is new, exists or has no DAG, and LatestOnly in a manual run."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator

START = datetime(2024, 1, 1)

with DAG("target", schedule=None, start_date=START):
    BashOperator(task_id="work", bash_command="true")


def trigger(task_id, dag_id="target", **options):
    return TriggerDagRunOperator(task_id=task_id, trigger_dag_id=dag_id, trigger_run_id="for_{{ ds }}", **options)


with DAG("more_trigger_and_latest", schedule="@daily", start_date=START):
    first = trigger("first")
    first >> [trigger("again"), trigger("again_or_skip", skip_when_already_exists=True)]
    first >> BashOperator(
        task_id="run_id", bash_command="echo {{ ti.xcom_pull(task_ids='first', key='trigger_run_id') }} > $CASE_OUT/id"
    )
    trigger("no_such_dag", dag_id="nobody")
    LatestOnlyOperator(task_id="latest_only") >> BashOperator(task_id="if_latest", bash_command="true")
