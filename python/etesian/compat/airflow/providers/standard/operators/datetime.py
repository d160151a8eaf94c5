from etesian.operators.calendar import BranchDateTimeOperator, target_times_as_dates
from etesian.utils.patching import share_names

__all__ = ["BranchDateTimeOperator", "target_times_as_dates"]

share_names(__name__, "etesian.operators.calendar", "timezone")
