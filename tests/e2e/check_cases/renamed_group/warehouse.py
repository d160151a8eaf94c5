from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup


def rebuild(table):
    with TaskGroup(f"drop_and_fill_{table}"):
        EmptyOperator(task_id="drop") >> EmptyOperator(task_id="fill")


with DAG("warehouse", schedule="0 3 * * *", start_date=datetime(2024, 1, 1)):
    for table in ("ports", "parts"):
        rebuild(table)
    EmptyOperator(task_id="publish")
