from etesian.authoring.operator import BaseOperator as AbstractOperator
from etesian.authoring.operator import TaskStateChangeCallback
from etesian.config import settings
from etesian.states import TriggerRule

__all__ = [
    "DEFAULT_EMAIL_ON_FAILURE",
    "DEFAULT_EMAIL_ON_RETRY",
    "DEFAULT_EXECUTOR",
    "DEFAULT_OWNER",
    "DEFAULT_POOL_NAME",
    "DEFAULT_POOL_SLOTS",
    "DEFAULT_PRIORITY_WEIGHT",
    "DEFAULT_QUEUE",
    "DEFAULT_RETRIES",
    "DEFAULT_RETRY_DELAY",
    "DEFAULT_TASK_EXECUTION_TIMEOUT",
    "DEFAULT_TRIGGER_RULE",
    "DEFAULT_WEIGHT_RULE",
    "AbstractOperator",
    "TaskStateChangeCallback",
]

_defaults = settings.task_defaults()
DEFAULT_OWNER, DEFAULT_QUEUE = _defaults.owner, _defaults.queue
DEFAULT_RETRIES, DEFAULT_RETRY_DELAY = _defaults.retries, _defaults.retry_delay
DEFAULT_EMAIL_ON_FAILURE, DEFAULT_EMAIL_ON_RETRY = _defaults.email_on_failure, _defaults.email_on_retry
DEFAULT_TASK_EXECUTION_TIMEOUT, DEFAULT_WEIGHT_RULE = _defaults.execution_timeout, _defaults.weight_rule
DEFAULT_POOL_NAME, DEFAULT_POOL_SLOTS, DEFAULT_PRIORITY_WEIGHT = "default_pool", 1, 1
DEFAULT_EXECUTOR, DEFAULT_TRIGGER_RULE = None, TriggerRule.ALL_SUCCESS
