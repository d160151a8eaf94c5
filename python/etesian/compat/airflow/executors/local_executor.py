from etesian.shims.machinery import LocalExecutor

__all__ = ["LocalExecutor"]
