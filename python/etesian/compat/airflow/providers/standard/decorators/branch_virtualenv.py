from etesian.taskflow.decorated import virtualenv_class
from etesian.taskflow.decorators import branch_virtualenv_task

_BranchPythonVirtualenvDecoratedOperator = virtualenv_class("branch_virtualenv")

__all__ = ["_BranchPythonVirtualenvDecoratedOperator", "branch_virtualenv_task"]
