from etesian.taskflow.decorated import _BranchPythonDecoratedOperator
from etesian.taskflow.decorators import branch_task

__all__ = ["_BranchPythonDecoratedOperator", "branch_task"]
