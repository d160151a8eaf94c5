from etesian.authoring.timetables import EventsTimetable

__all__ = ["EventsTimetable"]
