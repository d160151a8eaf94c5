from etesian.authoring.operator import BaseOperator as AbstractOperator
from etesian.authoring.operator import TaskStateChangeCallback

__all__ = ["AbstractOperator", "TaskStateChangeCallback"]
