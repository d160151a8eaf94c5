from etesian.authoring.timetable_bases import PartitionMapperInfo
from etesian.authoring.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable
from etesian.utils.module_loading import import_when_used

__all__ = ["DagRunInfo", "DataInterval", "PartitionMapperInfo", "TimeRestriction", "Timetable"]
import_when_used(__name__, "etesian.authoring.partitions.timetables", "compute_rollup_fingerprint")
