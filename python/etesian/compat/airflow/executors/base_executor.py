from etesian.shims.machinery import BaseExecutor

__all__ = ["BaseExecutor"]
