from etesian.taskflow.decorated import _BashDecoratedOperator
from etesian.taskflow.decorators import bash_task

__all__ = ["_BashDecoratedOperator", "bash_task"]
