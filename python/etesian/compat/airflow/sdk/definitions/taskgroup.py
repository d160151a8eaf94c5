from etesian.authoring.task_group import TaskGroup
from etesian.authoring.unsupported import MappedTaskGroup

__all__ = ["MappedTaskGroup", "TaskGroup"]
