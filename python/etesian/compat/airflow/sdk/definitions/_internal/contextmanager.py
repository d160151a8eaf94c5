from etesian.authoring.scope import DagContext, TaskGroupContext

__all__ = ["DagContext", "TaskGroupContext"]
