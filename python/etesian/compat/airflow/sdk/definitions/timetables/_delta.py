from etesian.authoring.timetable_bases import DeltaMixin

__all__ = ["DeltaMixin"]
