"""What `tasks test` runs, what it ignores, and its exit status.

Only the case of dialect 2 tests `fails`: Airflow 3.1.8 exits with 0 although the task failed.
"""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import count, note


def look(params, ds, ti):
    note("look", ds=ds, depth=params["depth"], width=params["width"], pulled=ti.xcom_pull(task_ids="never_run"))


def fails():
    count("tries")
    raise ValueError("bad input")


with DAG("more_tasks_test", schedule="@daily", start_date=datetime(2024, 1, 1), params={"depth": 1, "width": 2}):
    never_run = BashOperator(task_id="never_run", bash_command="touch $CASE_OUT/never_run")
    never_run >> [
        BashOperator(task_id="bash", bash_command="echo {{ ds }} {{ params.depth }} > $CASE_OUT/bash"),
        PythonOperator(task_id="look", python_callable=look, depends_on_past=True),
        PythonOperator(task_id="fails", python_callable=fails, retries=1, retry_delay=timedelta(0)),
        BashOperator(task_id="skips", bash_command="exit 99"),
    ]
