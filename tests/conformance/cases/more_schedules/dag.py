"""The period that a test run covers under each kind of schedule, and the defaults of schedule and catchup."""

from datetime import datetime, timedelta

import pendulum
from airflow import DAG
from airflow.operators.python import PythonOperator

from probe import note


def look(dag, **context):
    dates = ("logical_date", "data_interval_start", "data_interval_end")
    note(dag.dag_id, catchup=dag.catchup, timetable=type(dag.timetable).__name__)
    note(dag.dag_id, ds=context["ds"], ts=context["ts"], **{name: context[name].isoformat() for name in dates})


SCHEDULES = {
    "omitted": {},
    "cron": {"schedule": "0 3 * * *"},
    "delta": {"schedule": timedelta(hours=6)},
    "once": {"schedule": "@once"},
    "tokyo": {"schedule": "@daily", "start_date": pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")},
}
for name, arguments in SCHEDULES.items():
    with DAG(name, **{"start_date": datetime(2024, 1, 1), **arguments}):
        PythonOperator(task_id="look", python_callable=look)
