from etesian.shims.refused import DatasetEvent, DatasetModel

__all__ = ["DatasetEvent", "DatasetModel"]
