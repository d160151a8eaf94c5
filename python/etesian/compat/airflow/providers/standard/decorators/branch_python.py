from etesian.authoring.decorated import _BranchPythonDecoratedOperator
from etesian.authoring.decorators import branch_task

__all__ = ["_BranchPythonDecoratedOperator", "branch_task"]
