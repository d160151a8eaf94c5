from etesian.authoring.timetables import AssetOrTimeSchedule, AssetTriggeredTimetable

__all__ = ["AssetOrTimeSchedule", "AssetTriggeredTimetable"]
