from etesian.operators.calendar import BranchDateTimeOperator

__all__ = ["BranchDateTimeOperator"]
