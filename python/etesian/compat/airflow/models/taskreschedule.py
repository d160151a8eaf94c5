from etesian.utils.refused import TaskReschedule

__all__ = ["TaskReschedule"]
