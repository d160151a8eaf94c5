from etesian.shims.refused import TaskReschedule

__all__ = ["TaskReschedule"]
