from etesian.runtime.task_instance import RuntimeTaskInstance

__all__ = ["RuntimeTaskInstance"]
