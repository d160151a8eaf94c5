from etesian.authoring.decorated import DecoratedOperator, get_unique_task_id
from etesian.authoring.decorators import TaskDecorator, task_decorator_factory

__all__ = ["DecoratedOperator", "TaskDecorator", "get_unique_task_id", "task_decorator_factory"]
