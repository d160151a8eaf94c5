from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG

first = DAG("twice", schedule=None)

with DAG("waits_for_broken", schedule=None):
    ExternalTaskSensor(task_id="wait", external_dag_id="broken")
    ExternalTaskSensor(task_id="wait_in_vain", external_dag_id="never_written")
