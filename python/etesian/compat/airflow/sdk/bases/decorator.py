from etesian.authoring.mapping import DecoratedMappedOperator
from etesian.operators.asynchronous import is_async_callable
from etesian.taskflow.decorated import KNOWN_CONTEXT_KEYS as KNOWN_CONTEXT_KEYS
from etesian.taskflow.decorated import DecoratedOperator, get_unique_task_id
from etesian.taskflow.decorators import Task, TaskDecorator, is_decorated_task, task_decorator_factory
from etesian.taskflow.decorators import Task as _TaskDecorator
from etesian.utils.operator_helpers import KeywordParameters, determine_kwargs

__all__ = [
    "DecoratedMappedOperator",
    "DecoratedOperator",
    "KeywordParameters",
    "Task",
    "TaskDecorator",
    "_TaskDecorator",
    "determine_kwargs",
    "get_unique_task_id",
    "is_async_callable",
    "is_decorated_task",
    "task_decorator_factory",
]
