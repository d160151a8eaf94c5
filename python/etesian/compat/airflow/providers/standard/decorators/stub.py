from etesian.taskflow.decorators import stub
from etesian.taskflow.stub import _StubOperator

__all__ = ["_StubOperator", "stub"]
