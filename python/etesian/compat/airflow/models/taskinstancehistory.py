from etesian.shims.refused import TaskInstanceHistory

__all__ = ["TaskInstanceHistory"]
