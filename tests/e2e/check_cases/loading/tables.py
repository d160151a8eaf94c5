from airflow.models import TaskReschedule
from airflow.sdk import DAG, task

with DAG("reads_tables", schedule=None):

    @task
    def list_pokes():
        return TaskReschedule.task_id

    list_pokes()
