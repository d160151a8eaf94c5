from etesian.authoring.timetable_bases import CronMixin

__all__ = ["CronMixin"]
