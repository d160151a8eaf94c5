from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("pools", schedule=None):
    BashOperator(task_id="greedy", bash_command="true", pool_slots=129)
    BashOperator(task_id="ok_all_of_it", bash_command="true", pool_slots=128)
    BashOperator(task_id="ok_with_no_home_to_ask", bash_command="true", pool="warehouse")
