from etesian.runtime.context import Context
from etesian.runtime.task_instance import TaskInstance, TaskInstanceKey
from etesian.states import TaskInstanceState

__all__ = ["Context", "TaskInstance", "TaskInstanceKey", "TaskInstanceState"]
