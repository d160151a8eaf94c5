from etesian.utils.python_script import remove_task_decorator

__all__ = ["remove_task_decorator"]
