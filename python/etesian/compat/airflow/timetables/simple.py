from etesian.authoring.timetables import (
    AssetTriggeredTimetable,
    ContinuousTimetable,
    DatasetTriggeredTimetable,
    NullTimetable,
    OnceTimetable,
)
from etesian.utils.module_loading import import_when_used

__all__ = [
    "AssetTriggeredTimetable",
    "ContinuousTimetable",
    "DatasetTriggeredTimetable",
    "NullTimetable",
    "OnceTimetable",
]
import_when_used(
    __name__, "etesian.authoring.partitions.timetables", "PartitionedAssetTimetable", "PartitionedAtRuntime"
)
