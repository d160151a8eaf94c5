from etesian.runtime.context import Context, set_current_context
from etesian.runtime.task_instance import TaskInstance, TaskInstanceKey
from etesian.states import TaskInstanceState
from etesian.utils.refused import clear_task_instances

__all__ = [
    "Context",
    "TaskInstance",
    "TaskInstanceKey",
    "TaskInstanceState",
    "clear_task_instances",
    "set_current_context",
]
