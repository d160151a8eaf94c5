"""Whether LatestOnly lets an old test run through."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.latest_only import LatestOnlyOperator

with DAG("more_latest_only", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=False):
    LatestOnlyOperator(task_id="latest") >> BashOperator(task_id="after", bash_command="true")
