from etesian.taskflow.asset_decorator import asset

__all__ = ["asset"]
