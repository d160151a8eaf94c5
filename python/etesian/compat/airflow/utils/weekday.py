from etesian.utils.weekday import WeekDay

__all__ = ["WeekDay"]
