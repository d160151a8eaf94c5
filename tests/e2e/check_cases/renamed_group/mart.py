from datetime import datetime

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from airflow.sdk import DAG


class OwnSensor(ExternalTaskSensor):
    def execute(self, context):
        self.external_dag_id = "warehouse"
        super().execute(context)


def wait(task_id, dag_id="warehouse", **target):
    return ExternalTaskSensor(task_id=task_id, external_dag_id=dag_id, **target)


with DAG("mart", schedule="0 3 * * *", start_date=datetime(2024, 1, 1)):
    wait("old_name", external_task_id="ports.fill")
    wait("old_group", external_task_group_id="ports")
    wait("typo", external_task_ids=["publish", "publsh"])
    wait("group_as_task", external_task_id="drop_and_fill_ports")
    wait("task_as_group", external_task_group_id="publish")
    wait("unheard_of", external_task_id="zzz", execution_date_fn=lambda date: date)
    wait("renamed_dag", "warehouse_v1")
    TriggerDagRunOperator(task_id="trigger", trigger_dag_id="invoices")
    ExternalTaskMarker(task_id="marker", external_dag_id="warehouse", external_task_id="publishing")
    OwnSensor(task_id="changes_its_mind", external_dag_id="placeholder")

with DAG("mart_corrected", schedule="0 3 * * *", start_date=datetime(2024, 1, 1)):
    wait("new_name", external_task_id="drop_and_fill_ports.fill")
    wait("new_group", external_task_group_id="drop_and_fill_ports")
    wait("templated", "{{ params.source }}", external_task_id="anything")
    wait("templated_task", external_task_id="{{ params.table }}.fill")
    wait("elsewhere", "finance_ledger")
