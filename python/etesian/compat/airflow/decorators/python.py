from etesian.taskflow.decorated import _PythonDecoratedOperator
from etesian.taskflow.decorators import python_task

__all__ = ["_PythonDecoratedOperator", "python_task"]
