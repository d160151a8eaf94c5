from etesian.utils.refused import TaskFail

__all__ = ["TaskFail"]
