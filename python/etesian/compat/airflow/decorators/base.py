from etesian.authoring.decorated import DecoratedOperator, get_unique_task_id
from etesian.authoring.decorators import Task, TaskDecorator, task_decorator_factory
from etesian.authoring.decorators import Task as _TaskDecorator
from etesian.authoring.mapping import DecoratedMappedOperator

__all__ = [
    "DecoratedMappedOperator",
    "DecoratedOperator",
    "Task",
    "TaskDecorator",
    "_TaskDecorator",
    "get_unique_task_id",
    "task_decorator_factory",
]
