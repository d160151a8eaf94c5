from etesian.authoring.setup_teardown import context_wrapper
from etesian.taskflow.decorators import setup as setup_task
from etesian.taskflow.decorators import teardown as teardown_task

__all__ = ["context_wrapper", "setup_task", "teardown_task"]
