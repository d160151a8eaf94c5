"""A connection's empty password, and Variables that are empty or not JSON."""

from datetime import datetime

from airflow import DAG
from airflow.hooks.base import BaseHook
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

from probe import note


def look():
    note("python", of_uri=BaseHook.get_connection("uri").password, of_json=BaseHook.get_connection("json").password)


with DAG("more_empty_values", schedule=None, start_date=datetime(2024, 1, 1)):
    PythonOperator(task_id="python", python_callable=look)
    for task_id, expression in {
        "passwords": "[conn.uri.password, conn.json.password]",
        "as_text": "[var.value.get('empty', 7), var.value.get('stored_empty', 7)]",
        "empty_as_json": "var.json.get('empty', 7)",
        "stored_empty_as_json": "var.json.get('stored_empty', 7)",
        "words_as_json": "var.json.get('words', 7)",
        "without_default": "var.json.empty",
    }.items():
        BashOperator(task_id=task_id, bash_command='echo "{{ ' + expression + ' }}" > $CASE_OUT/' + task_id)
