from etesian.shims.machinery import ExecuteCallback, ExecuteTask

__all__ = ["ExecuteCallback", "ExecuteTask"]
