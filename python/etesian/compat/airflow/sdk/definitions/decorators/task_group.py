from etesian.taskflow.decorators import task_group

__all__ = ["task_group"]
