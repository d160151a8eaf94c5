from datetime import datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.operators.empty import EmptyOperator

START = datetime(2024, 1, 1)

with DAG("shop", schedule="0 0 * * *", start_date=START, catchup=False, tags=["sales", "daily"]) as shop:

    @task(priority_weight=3, queue="big")
    def extract(ti=None, ds=None):
        ti.xcom_push("rows", {"day": ds})
        return [2, 3]

    @task
    def square(number):
        return number * number

    @task(owner="ana")
    def load(ds=None):
        if ds == "2024-01-02":
            raise ValueError("no room")

    square.expand(number=extract()) >> load() >> EmptyOperator(task_id="done")

with DAG("stock_take", schedule=timedelta(hours=6), start_date=START, description="Counts", tags=["daily"]) as stock:
    EmptyOperator(task_id="count")
