from etesian.taskflow.decorated import virtualenv_class
from etesian.taskflow.decorators import branch_external_python_task

_BranchExternalPythonDecoratedOperator = virtualenv_class("branch_external_python")

__all__ = ["_BranchExternalPythonDecoratedOperator", "branch_external_python_task"]
