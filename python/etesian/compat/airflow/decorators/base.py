from etesian.authoring.mapping import DecoratedMappedOperator
from etesian.taskflow.decorated import DecoratedOperator, get_unique_task_id
from etesian.taskflow.decorators import Task, TaskDecorator, task_decorator_factory
from etesian.taskflow.decorators import Task as _TaskDecorator

__all__ = [
    "DecoratedMappedOperator",
    "DecoratedOperator",
    "Task",
    "TaskDecorator",
    "_TaskDecorator",
    "get_unique_task_id",
    "task_decorator_factory",
]
