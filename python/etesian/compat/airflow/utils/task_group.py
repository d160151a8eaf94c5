from etesian.authoring.mapping import MappedTaskGroup
from etesian.authoring.scope import TaskGroupContext
from etesian.authoring.task_group import TaskGroup

__all__ = ["MappedTaskGroup", "TaskGroup", "TaskGroupContext"]
