from etesian.taskflow.decorated import virtualenv_class
from etesian.taskflow.decorators import external_python_task

_PythonExternalDecoratedOperator = virtualenv_class("external_python")

__all__ = ["_PythonExternalDecoratedOperator", "external_python_task"]
