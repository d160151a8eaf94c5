from etesian.authoring.decorated import DecoratedOperator, get_unique_task_id
from etesian.authoring.decorators import TaskDecorator, task_decorator_factory
from etesian.utils.operator_helpers import KeywordParameters, determine_kwargs

__all__ = [
    "DecoratedOperator",
    "KeywordParameters",
    "TaskDecorator",
    "determine_kwargs",
    "get_unique_task_id",
    "task_decorator_factory",
]
