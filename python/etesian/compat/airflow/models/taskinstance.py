from etesian.runtime.context import Context, set_current_context
from etesian.runtime.task_instance import TaskInstance, TaskInstanceKey
from etesian.shims.refused import clear_task_instances
from etesian.states import TaskInstanceState

__all__ = [
    "Context",
    "TaskInstance",
    "TaskInstanceKey",
    "TaskInstanceState",
    "clear_task_instances",
    "set_current_context",
]
