# Importing the submodule first keeps it from replacing the function of the same name later.
from airflow.sdk.definitions.decorators.task_group import task_group
from etesian.taskflow.decorators import TaskDecorator, TaskDecoratorCollection, dag, result, setup, task, teardown

__all__ = ["TaskDecorator", "TaskDecoratorCollection", "dag", "result", "setup", "task", "task_group", "teardown"]
