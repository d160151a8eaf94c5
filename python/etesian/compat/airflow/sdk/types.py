from etesian.runtime.task_instance import TaskInstanceKey

__all__ = ["TaskInstanceKey"]
