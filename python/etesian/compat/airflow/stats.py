from etesian.utils.observers import Stats

__all__ = ["Stats"]
