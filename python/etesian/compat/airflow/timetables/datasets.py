from etesian.authoring.unsupported import DatasetOrTimeSchedule

__all__ = ["DatasetOrTimeSchedule"]
