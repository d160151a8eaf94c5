from etesian.shims.refused import TaskFail

__all__ = ["TaskFail"]
