"""ExternalTaskSensor on a task group of which one task, or all, are in `skipped_states`."""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.task_group import TaskGroup

START = datetime(2024, 1, 1)

with DAG("source", schedule=None, start_date=START):
    for group, first in (("one_of_group", "true"), ("all_of_group", "exit 99")):
        with TaskGroup(group):
            BashOperator(task_id="first", bash_command=first)
            BashOperator(task_id="second", bash_command="exit 99")

with DAG("more_group_sensor", schedule=None, start_date=START):
    for group in ("one_of_group", "all_of_group"):
        ExternalTaskSensor(
            task_id=group,
            external_dag_id="source",
            external_task_group_id=group,
            skipped_states=["skipped"],
            execution_delta=timedelta(1),
            poke_interval=0.1,
            timeout=0.1,
        )
