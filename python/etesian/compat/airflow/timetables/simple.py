from etesian.authoring.timetables import (
    AssetTriggeredTimetable,
    ContinuousTimetable,
    DatasetTriggeredTimetable,
    NullTimetable,
    OnceTimetable,
)

__all__ = [
    "AssetTriggeredTimetable",
    "ContinuousTimetable",
    "DatasetTriggeredTimetable",
    "NullTimetable",
    "OnceTimetable",
]
