from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("other_user", schedule=None):
    BashOperator(task_id="report", bash_command="true", run_as_user="accountant")
