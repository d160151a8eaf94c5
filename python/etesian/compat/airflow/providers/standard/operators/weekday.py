from etesian.operators.calendar import BranchDayOfWeekOperator
from etesian.utils.patching import share_names

__all__ = ["BranchDayOfWeekOperator"]

share_names(__name__, "etesian.operators.calendar", "timezone")
