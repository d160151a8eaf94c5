"""The zone of a DAG whose own start_date has none, and the types of the values in a connection URI's query."""

from datetime import datetime

import pendulum
from airflow import DAG
from airflow.hooks.base import BaseHook
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import note


def look(dag):
    note("python", zone=dag.timezone.name, extra=BaseHook.get_connection("sales").extra_dejson)


with DAG(
    "more_zones_and_queries",
    schedule=None,
    start_date=datetime(2024, 1, 1),
    default_args={"start_date": pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")},
):
    PythonOperator(task_id="python", python_callable=look)
    BashOperator(task_id="bash", bash_command='echo "{{ conn.sales.extra_dejson }}" > $CASE_OUT/bash')
