from etesian.authoring.decorated import _PythonDecoratedOperator
from etesian.authoring.decorators import python_task

__all__ = ["_PythonDecoratedOperator", "python_task"]
