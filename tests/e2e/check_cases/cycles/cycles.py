from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG


def make(dag_id, target, task="work", hours=0, schedule="@daily"):
    with DAG(dag_id, schedule=schedule, start_date=datetime(2024, 1, 1)):
        delta = timedelta(hours=hours)
        wait = ExternalTaskSensor(task_id="wait", external_dag_id=target, external_task_id=task, execution_delta=delta)
        EmptyOperator(task_id="early") >> wait >> EmptyOperator(task_id="work")


make("orders", "stock")
make("stock", "orders")
make("bystander", "orders")

make("ring_a", "ring_b", hours=3, schedule="0 6 * * *")
make("ring_b", "ring_c", task=None, hours=-3, schedule="0 3 * * *")
make("ring_c", "ring_a", task="wait", schedule="0 6 * * *")

make("alone", "alone")

for own, other in (("ping", "pong"), ("pong", "ping")):
    with DAG(own, schedule=None):
        TriggerDagRunOperator(task_id="start", trigger_dag_id=other, wait_for_completion=True)

make("ok_today", "ok_yesterday")
make("ok_yesterday", "ok_today", hours=24)
make("ok_early", "ok_late", task="early")
make("ok_late", "ok_early")
with DAG("ok_loop", schedule=None):
    TriggerDagRunOperator(task_id="again", trigger_dag_id="ok_loop")
