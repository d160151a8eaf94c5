from datetime import datetime, timedelta

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

YESTERDAY = datetime.combine(datetime.today() - timedelta(1), datetime.min.time())

with DAG("through_a_name", schedule="@daily", default_args={"start_date": YESTERDAY}):
    EmptyOperator(task_id="a")

with DAG("unscheduled", schedule=None, start_date=pendulum.today("UTC").add(days=-2)):
    EmptyOperator(task_id="a")

with DAG("one_task", schedule="@daily", start_date=datetime(2024, 1, 1)):
    EmptyOperator(task_id="a", start_date=datetime.now())

with DAG("ok_fixed", schedule="@daily", start_date=pendulum.datetime(2024, 3, 1, tz="Asia/Tokyo")):
    EmptyOperator(task_id="a")
