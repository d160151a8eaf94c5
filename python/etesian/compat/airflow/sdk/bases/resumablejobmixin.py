from etesian.operators.resumable import ResumableJobMixin

__all__ = ["ResumableJobMixin"]
