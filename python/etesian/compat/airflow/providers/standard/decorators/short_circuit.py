from etesian.authoring.decorated import _ShortCircuitDecoratedOperator
from etesian.authoring.decorators import short_circuit_task

__all__ = ["_ShortCircuitDecoratedOperator", "short_circuit_task"]
