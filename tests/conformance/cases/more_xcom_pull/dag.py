"""xcom_pull without task ids, with lists, with unknown ids and with a default."""

import os

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import attempt


def push(ti, value):
    ti.xcom_push(key="shared", value=value)
    return value


def pull(ti):
    def many(**arguments):
        found = ti.xcom_pull(**arguments)
        return found if found is None or isinstance(found, str) else list(found)

    ti.xcom_push(key="own", value="mine")
    attempt(
        "pull",
        no_arguments=lambda: ti.xcom_pull(),
        key_only=lambda: ti.xcom_pull(key="shared"),
        own_key_only=lambda: ti.xcom_pull(key="own"),
        unknown_id=lambda: ti.xcom_pull(task_ids="nobody"),
        reversed_list=lambda: many(task_ids=["second", "first"]),
        list_of_one=lambda: many(task_ids=["first"]),
        repeated_id=lambda: many(task_ids=["first", "first"]),
        list_with_gap=lambda: many(task_ids=["first", "silent", "nobody", "second"]),
        only_unknown=lambda: many(task_ids=["nobody"]),
        empty_list=lambda: many(task_ids=[]),
        tuple_value=lambda: ti.xcom_pull(task_ids="shapes", key="tuple"),
        integer_keys=lambda: ti.xcom_pull(task_ids="shapes", key="integer_keys"),
        key_order=lambda: list(ti.xcom_pull(task_ids="shapes", key="order")),
        pushed_twice=lambda: ti.xcom_pull(task_ids="shapes", key="twice"),
    )
    # Airflow 3.1.8 ignores `default`, which is a fault not to repeat.
    if "WITH_DEFAULTS" in os.environ:
        attempt(
            "defaults",
            unknown_id_with_default=lambda: ti.xcom_pull(task_ids="nobody", default="fallback"),
            returned_none_with_default=lambda: ti.xcom_pull(task_ids="silent", default="fallback"),
            list_with_gap_and_default=lambda: many(task_ids=["first", "nobody"], default="fallback"),
        )


def shapes(ti):
    ti.xcom_push(key="tuple", value=(1, 2))
    ti.xcom_push(key="integer_keys", value={1: "a"})
    ti.xcom_push(key="order", value={"zz": 1, "a": 2})
    ti.xcom_push(key="twice", value=1)
    attempt("shapes", second_push=lambda: ti.xcom_push(key="twice", value=2))


with DAG("more_xcom_pull", schedule=None):
    (
        PythonOperator(task_id="shapes", python_callable=shapes)
        >> PythonOperator(task_id="first", python_callable=push, op_kwargs={"value": "one"})
        >> PythonOperator(task_id="second", python_callable=push, op_kwargs={"value": "two"})
        >> PythonOperator(task_id="silent", python_callable=lambda: None)
        >> PythonOperator(task_id="pull", python_callable=pull)
        >> BashOperator(task_id="template", bash_command="echo {{ ti.xcom_pull(key='shared') }} > $CASE_OUT/template")
    )
