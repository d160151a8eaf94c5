"""Spellings from Airflow 1.10 that 2.11 still takes."""

from datetime import datetime

from airflow.contrib.sensors.python_sensor import PythonSensor
from airflow.hooks.base_hook import BaseHook
from airflow.models import DAG, BaseOperator, Variable
from airflow.operators.bash_operator import BashOperator
from airflow.operators.dummy_operator import DummyOperator
from airflow.operators.python_operator import BranchPythonOperator, PythonOperator
from airflow.sensors.base_sensor_operator import BaseSensorOperator
from airflow.utils.dates import days_ago
from airflow.utils.decorators import apply_defaults
from airflow.utils.helpers import chain

from probe import note


class Greet(BaseOperator):
    template_fields = ["name"]

    @apply_defaults
    def __init__(self, name, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.name = name

    def execute(self, context):
        note("greet", name=self.name, owner=self.owner)
        self.xcom_push(context, key="name", value=self.name)


class Ready(BaseSensorOperator):
    def poke(self, context):
        return self.xcom_pull(context, task_ids="greet", key="name")


def look(dag, task, **kwargs):
    note("look", concurrency=dag.concurrency, max_active_tasks=dag.max_active_tasks, interval=dag.schedule_interval)
    note("look", limit=task.max_active_tis_per_dag, rule=str(task.trigger_rule), midnight=days_ago(1).hour)
    note("look", variable=Variable.get("absent", default_var="none"), host=BaseHook.get_connection("db").host)


dag = DAG(
    "dialect2_old_spellings",
    default_args={"owner": "data", "start_date": datetime(2019, 12, 1), "provide_context": True},
    schedule_interval="@daily",
    concurrency=3,
    default_view="graph",
    orientation="TB",
)
branch = BranchPythonOperator(task_id="branch", python_callable=lambda **kwargs: "greet", provide_context=True, dag=dag)
join = PythonOperator(
    task_id="join", python_callable=look, trigger_rule="none_failed_or_skipped", task_concurrency=2, dag=dag
)
chain(branch, Greet(task_id="greet", name="{{ yesterday_ds }}", dag=dag), Ready(task_id="ready", dag=dag), join)
chain(branch, DummyOperator(task_id="unchosen", dag=dag), join)
join >> PythonSensor(task_id="sensor", python_callable=lambda: True, dag=dag)
BashOperator(task_id="regardless", bash_command="true", trigger_rule="dummy", dag=dag)
