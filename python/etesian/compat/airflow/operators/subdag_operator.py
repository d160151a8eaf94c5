from etesian.sensors.subdag import SkippedStatePropagationOptions, SubDagOperator

__all__ = ["SkippedStatePropagationOptions", "SubDagOperator"]
