from etesian.authoring.operator import BaseOperator as AbstractOperator
from etesian.authoring.operator import TaskStateChangeCallback
from etesian.config import settings

__all__ = [
    "DEFAULT_OWNER",
    "DEFAULT_QUEUE",
    "DEFAULT_RETRIES",
    "DEFAULT_RETRY_DELAY",
    "AbstractOperator",
    "TaskStateChangeCallback",
]

_defaults = settings.task_defaults()
DEFAULT_OWNER, DEFAULT_QUEUE = _defaults.owner, _defaults.queue
DEFAULT_RETRIES, DEFAULT_RETRY_DELAY = _defaults.retries, _defaults.retry_delay
