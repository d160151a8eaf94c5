from etesian.authoring.timetables import Timetable as BaseTimetable

__all__ = ["BaseTimetable"]
