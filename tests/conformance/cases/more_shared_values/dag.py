"""A dict that the file changes after using it, the decorator's own op_kwargs, and which run is the previous one."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.python import PythonOperator
from airflow.utils.task_group import TaskGroup

from probe import note

shared = {"customer": "before"}


def of_dag(customer):
    note("of_dag", of_dag=customer)


def of_group(customer):
    note("of_group", of_group=customer)


def of_params(params):
    note("of_params", of_params=params["shared"]["customer"])


@task(op_args=[1], op_kwargs={"second": 2})
def mapped(first=0, second=0, third=0):
    note("mapped", arguments=[first, second, third])


@task
def previous(ti):
    note("previous", found=ti.get_previous_dagrun() is not None)


with DAG(
    "more_shared_values",
    schedule="@daily",
    start_date=datetime(2024, 1, 1),
    catchup=True,
    default_args={"op_kwargs": shared},
    params={"shared": shared},
):
    PythonOperator(task_id="of_dag", python_callable=of_dag)
    with TaskGroup("group", default_args={"op_kwargs": shared}):
        PythonOperator(task_id="of_group", python_callable=of_group)
    PythonOperator(task_id="of_params", python_callable=of_params)
    mapped.expand(third=[3])
    previous()

shared["customer"] = "after"
