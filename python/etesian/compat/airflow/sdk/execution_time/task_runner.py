from etesian.runtime.task_instance import TaskInstance as RuntimeTaskInstance

__all__ = ["RuntimeTaskInstance"]
