from etesian.shims.machinery import FileTaskHandler

__all__ = ["FileTaskHandler"]
