"""Whether a refused trigger is retried, and whether a task may start before the start_date in default_args."""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator

from probe import note


def trigger(task_id, **options):
    return TriggerDagRunOperator(task_id=task_id, trigger_dag_id="target", trigger_run_id="the_one", **options)


with DAG("target", schedule=None, start_date=datetime(2024, 1, 1)):
    BashOperator(task_id="work", bash_command="true")

with DAG("more_small_differences", schedule=None, start_date=datetime(2024, 1, 1)):
    trigger("first") >> trigger(
        "again",
        retries=1,
        retry_delay=timedelta(0),
        on_failure_callback=lambda context: note("again", failed_on_try=context["ti"].try_number),
    )

with DAG("early_task", schedule="@daily", default_args={"start_date": datetime(2024, 2, 1)}):
    BashOperator(task_id="early", bash_command="true", start_date=datetime(2024, 1, 1))
    BashOperator(task_id="usual", bash_command="true")
