# Importing the submodule first keeps it from replacing the function of the same name later.
from airflow.decorators.task_group import task_group
from etesian.taskflow.decorators import (
    TaskDecorator,
    TaskDecoratorCollection,
    bash_task,
    branch_external_python_task,
    branch_task,
    branch_virtualenv_task,
    dag,
    external_python_task,
    python_task,
    sensor_task,
    setup,
    short_circuit_task,
    task,
    teardown,
    virtualenv_task,
)

__all__ = [
    "TaskDecorator",
    "TaskDecoratorCollection",
    "bash_task",
    "branch_external_python_task",
    "branch_task",
    "branch_virtualenv_task",
    "dag",
    "external_python_task",
    "python_task",
    "sensor_task",
    "setup",
    "short_circuit_task",
    "task",
    "task_group",
    "teardown",
    "virtualenv_task",
]
