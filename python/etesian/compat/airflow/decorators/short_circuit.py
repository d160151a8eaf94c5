from etesian.taskflow.decorated import _ShortCircuitDecoratedOperator
from etesian.taskflow.decorators import short_circuit_task

__all__ = ["_ShortCircuitDecoratedOperator", "short_circuit_task"]
