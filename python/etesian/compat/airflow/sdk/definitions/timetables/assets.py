from etesian.authoring.timetables import AssetOrTimeSchedule, AssetTriggeredTimetable
from etesian.utils.module_loading import import_when_used

__all__ = ["AssetOrTimeSchedule", "AssetTriggeredTimetable"]
import_when_used(
    __name__, "etesian.authoring.partitions.timetables", "PartitionedAssetTimetable", "PartitionedAtRuntime"
)
