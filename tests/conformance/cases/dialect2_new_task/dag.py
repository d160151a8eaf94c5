"""A task with depends_on_past is added after the first run, and starts although it has no past."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator

from probe import out_path

with DAG("edit", schedule=None):
    BashOperator(task_id="add_the_new_task", bash_command="echo added > $CASE_OUT/added")

with DAG("dialect2_new_task", schedule="@daily", start_date=datetime(2024, 1, 1)):
    BashOperator(task_id="old", bash_command="true")
    if out_path("added").exists():
        BashOperator(task_id="new", bash_command="echo new task ran > $CASE_OUT/new", depends_on_past=True)
