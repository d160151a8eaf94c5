from etesian.authoring.timetables import CronTriggerTimetable, DeltaTriggerTimetable, MultipleCronTriggerTimetable
from etesian.utils.module_loading import import_when_used

__all__ = ["CronTriggerTimetable", "DeltaTriggerTimetable", "MultipleCronTriggerTimetable"]
import_when_used(__name__, "etesian.authoring.partitions.timetables", "CronPartitionTimetable")
