from etesian.authoring.timetable_bases import DataIntervalTimetable as _DataIntervalTimetable
from etesian.authoring.timetable_bases import Delta
from etesian.authoring.timetables import CronDataIntervalTimetable, DeltaDataIntervalTimetable

__all__ = ["CronDataIntervalTimetable", "Delta", "DeltaDataIntervalTimetable", "_DataIntervalTimetable"]
