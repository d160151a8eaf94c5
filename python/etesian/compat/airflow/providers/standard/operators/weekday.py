from etesian.operators.calendar import BranchDayOfWeekOperator

__all__ = ["BranchDayOfWeekOperator"]
