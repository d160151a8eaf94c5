from etesian.utils.refused import DatasetEvent, DatasetModel

__all__ = ["DatasetEvent", "DatasetModel"]
