"""Whether a script finds itself in its working folder."""

from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("more_bash_script", schedule=None):
    BashOperator(task_id="look", bash_command="look.sh")
