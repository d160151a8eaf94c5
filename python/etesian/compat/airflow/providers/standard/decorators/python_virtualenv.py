from etesian.taskflow.decorators import virtualenv_task

__all__ = ["virtualenv_task"]
