from etesian.taskflow.decorated import virtualenv_class
from etesian.taskflow.decorators import virtualenv_task

_PythonVirtualenvDecoratedOperator = virtualenv_class("virtualenv")

__all__ = ["_PythonVirtualenvDecoratedOperator", "virtualenv_task"]
