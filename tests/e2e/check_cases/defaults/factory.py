from datetime import datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.utils.task_group import TaskGroup

COMMON = {"owner": "data", "start_date": datetime(2021, 1, 1, 9), "retry_delay": timedelta(minutes=5)}


def produce(dag_id, **defaults):
    dag = DAG(dag_id, default_args={**COMMON, **defaults}, schedule_interval="0 9 * * *", concurrency=10)
    BashOperator(task_id="first", bash_command="true", dag=dag)
    return dag


singular = produce("singular", retry=1)
misplaced = produce("misplaced", catchup=False, tags=["daily"], colour="red")
ok_plural = produce("ok_plural", retries=1, append_env=True)
ok_read_back = produce("ok_read_back", bucket="raw")
BUCKET = ok_read_back.default_args["bucket"]

with produce("ok_function_takes_it", region="eu") as with_function:

    @task
    def ship(region):
        print(region)

    ship()

with produce("grouped") as grouped, TaskGroup("loads", default_args={"pool_slot": 2}):
    BashOperator(task_id="load", bash_command="true")
