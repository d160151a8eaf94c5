from etesian.authoring.decorators import setup as setup_task
from etesian.authoring.decorators import teardown as teardown_task
from etesian.authoring.setup_teardown import context_wrapper

__all__ = ["context_wrapper", "setup_task", "teardown_task"]
