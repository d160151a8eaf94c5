from etesian.authoring.timetables import AssetOrTimeSchedule

__all__ = ["AssetOrTimeSchedule"]
