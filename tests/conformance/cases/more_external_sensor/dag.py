"""ExternalTaskSensor on a run that has ended: tasks, a group, the whole DAG, other dates and each list of states."""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.task_group import TaskGroup

START = datetime(2024, 1, 1)

with DAG("source", schedule=None, start_date=START):
    BashOperator(task_id="good", bash_command="true")
    BashOperator(task_id="bad", bash_command="false")
    BashOperator(task_id="skips", bash_command="exit 99")
    with TaskGroup("group"):
        BashOperator(task_id="inner", bash_command="true")

SENSORS = {
    "task": {"external_task_id": "good"},
    "group": {"external_task_group_id": "group"},
    "whole_dag": {"allowed_states": ["failed"]},
    "whole_dag_failed": {"failed_states": ["failed"]},
    "several": {"external_task_ids": ["good", "skips"], "allowed_states": ["success", "skipped"]},
    "one_of_several_failed": {"external_task_ids": ["good", "bad"], "failed_states": ["failed"]},
    "failed_softly": {"external_task_id": "bad", "failed_states": ["failed"], "soft_fail": True},
    "skipped": {"external_task_id": "skips", "skipped_states": ["skipped"]},
    "never_allowed": {"external_task_id": "bad", "timeout": 0.1},
    "no_such_run": {"external_task_id": "good", "execution_delta": timedelta(0), "timeout": 0.1, "soft_fail": True},
    "function": {"external_task_id": "good", "execution_delta": None, "execution_date_fn": lambda d: d - timedelta(1)},
}

with DAG("more_external_sensor", schedule=None, start_date=START):
    for name, arguments in SENSORS.items():
        common = {"external_dag_id": "source", "execution_delta": timedelta(1), "poke_interval": 0.1, "timeout": 20}
        ExternalTaskSensor(task_id=name, **common | arguments)
