from etesian.authoring.decorated import _BashDecoratedOperator
from etesian.authoring.decorators import bash_task

__all__ = ["_BashDecoratedOperator", "bash_task"]
