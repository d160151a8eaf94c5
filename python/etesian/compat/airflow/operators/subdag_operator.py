from etesian.operators.unrunnable import SkippedStatePropagationOptions, SubDagOperator

__all__ = ["SkippedStatePropagationOptions", "SubDagOperator"]
