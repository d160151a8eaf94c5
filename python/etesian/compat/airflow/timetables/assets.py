from etesian.authoring.unsupported import AssetOrTimeSchedule

__all__ = ["AssetOrTimeSchedule"]
