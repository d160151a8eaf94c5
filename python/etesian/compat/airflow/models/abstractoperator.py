from etesian.authoring.operator import TaskStateChangeCallback

__all__ = ["TaskStateChangeCallback"]
