from airflow.models import DagTag
from airflow.sdk import DAG, task

with DAG("reads_tables", schedule=None):

    @task
    def list_tags():
        return DagTag.name

    list_tags()
