from etesian.authoring.mapping import MappedTaskGroup
from etesian.authoring.scope import TaskGroupContext
from etesian.authoring.task_group import TaskGroup
from etesian.shims.graphs import task_group_to_dict

__all__ = ["MappedTaskGroup", "TaskGroup", "TaskGroupContext", "task_group_to_dict"]
