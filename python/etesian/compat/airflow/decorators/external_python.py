from etesian.taskflow.decorators import external_python_task

__all__ = ["external_python_task"]
