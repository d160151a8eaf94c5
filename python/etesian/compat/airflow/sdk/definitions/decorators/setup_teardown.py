from etesian.authoring.setup_teardown import ContextWrapper, context_wrapper
from etesian.taskflow.decorators import setup as setup_task
from etesian.taskflow.decorators import teardown as teardown_task

__all__ = ["ContextWrapper", "context_wrapper", "setup_task", "teardown_task"]
