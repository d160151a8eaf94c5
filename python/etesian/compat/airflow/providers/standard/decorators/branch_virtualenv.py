from etesian.taskflow.decorators import branch_virtualenv_task

__all__ = ["branch_virtualenv_task"]
