from etesian.utils.refused import TaskInstanceHistory

__all__ = ["TaskInstanceHistory"]
