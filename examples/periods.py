"""Which day does a run work on? A run with a data interval starts when that interval ends.

So at 01:00 UTC on 6 December the newest run of `daily_report` is the one for 5 December. Ask instead of guessing:

    etesian dags next-execution daily_report -n 6 --now 2019-12-06T01:00Z
    etesian dags next-execution tokyo_report -n 2

The table says in words which period each run covers and when it starts, in the DAG's own time zone.
"""

from datetime import datetime, timedelta

import pendulum
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG(
    "daily_report",
    schedule_interval=timedelta(days=1),
    start_date=datetime(2019, 12, 1),
    end_date=datetime(2019, 12, 7),
    catchup=True,
    doc_md=__doc__,
):
    BashOperator(task_id="report", bash_command="echo sales of {{ ds }}")

with DAG(
    "tokyo_report",
    schedule_interval="@daily",
    start_date=pendulum.datetime(2019, 12, 1, tz="Asia/Tokyo"),
    end_date=pendulum.datetime(2019, 12, 2, tz="Asia/Tokyo"),
    catchup=True,
    doc_md=__doc__,
):
    # `ds` is a UTC date. Tokyo's 1 December begins on 30 November in UTC, so convert first.
    BashOperator(
        task_id="report",
        bash_command="echo sales of {{ data_interval_start.in_timezone('Asia/Tokyo').to_date_string() }}, not {{ ds }}",
    )
