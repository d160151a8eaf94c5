from etesian.runtime.changes import clear_task_instances
from etesian.runtime.context import Context, set_current_context
from etesian.runtime.task_instance import TaskInstance, TaskInstanceKey
from etesian.states import TaskInstanceState

__all__ = [
    "Context",
    "TaskInstance",
    "TaskInstanceKey",
    "TaskInstanceState",
    "clear_task_instances",
    "set_current_context",
]
