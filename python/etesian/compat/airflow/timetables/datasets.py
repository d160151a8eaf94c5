from etesian.authoring.timetables import DatasetOrTimeSchedule

__all__ = ["DatasetOrTimeSchedule"]
